PYTHON ?= python3
TORCH ?= torch==2.13.0

.PHONY: setup demo test test-textattack

# $(call environment,FOLDER,EXTRAS): uv picks the build of torch that suits the machine; where PyTorch's own
# index can't be reached, pip takes whichever build it is configured to find.
define environment
	$(PYTHON) -m venv $(1)
	$(1)/bin/pip install --quiet uv
	$(1)/bin/uv pip install --quiet --compile-bytecode --python $(1) --torch-backend auto '$(TORCH)' 2>/dev/null \
		|| $(1)/bin/pip install --quiet '$(TORCH)'
	$(1)/bin/uv pip install --quiet --compile-bytecode --python $(1) --editable '.[$(2)]'
	$(1)/bin/python -c 'from cfdata.text.parser import install; install()'
endef

setup: .venv/ready

.venv/ready: setup.cfg
	$(call environment,.venv,dev)
	.venv/bin/cfdata metrics install
	touch $@

.venv-textattack/ready: setup.cfg
	$(call environment,.venv-textattack,textattack$(COMMA)test)
	touch $@

COMMA := ,

demo: setup
	.venv/bin/cfdata build demo --out corpus

test: setup
	OMP_NUM_THREADS=1 .venv/bin/pytest -n 2 --dist loadfile

# TextAttack holds transformers at 4.57, so it has an environment of its own.
test-textattack: .venv-textattack/ready
	.venv-textattack/bin/pytest tests/editors/test_attacks.py tests/editors/test_contract.py
