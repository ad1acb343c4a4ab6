import json
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import evaluate
import pytest

from cfdata.scoring.install import NAMES, module_path
from tests.helpers import cli

CHAIN = ["a b c", "a b d", "x y z"]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("evaluate_modules")]:
        del sys.modules[name]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty module cache, and a Hub on loopback that serves the files under the folder that is returned."""
    root = tmp_path / "hub"
    root.mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=root))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/spaces/{{path}}/resolve/{{revision}}/{{name}}"
    monkeypatch.setattr(evaluate.config, "HUB_EVALUATE_URL", url)
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", False)
    for name in ("HF_MODULES_CACHE", "HF_METRICS_CACHE", "HF_EVALUATE_CACHE", "DOWNLOADED_EVALUATE_PATH"):
        monkeypatch.setattr(evaluate.config, name, tmp_path / name)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if not Path(entry, "evaluate_modules").is_dir()])
    monkeypatch.chdir(tmp_path)
    forget_modules()
    yield root
    forget_modules()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("offline", [False, True])
def test_bare_names_load_between_install_and_uninstall(hub, monkeypatch, offline):
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", offline)
    with pytest.raises(FileNotFoundError):
        evaluate.load("inconsistency")
    assert cli("metrics", "install").exit_code == cli("metrics", "install").exit_code == 0
    assert [evaluate.load(name).name for name in NAMES] == [name.replace("-", "_") for name in NAMES]
    result = evaluate.combine(["minimality", "inconsistency"]).compute(predictions=[CHAIN])
    assert (result["min@2"], result["inc@1"]) == (2, 2)
    assert "Removed 5" in cli("metrics", "uninstall").stdout
    with pytest.raises(FileNotFoundError):
        evaluate.load("inconsistency")


def test_uninstall_leaves_another_version_of_the_name(hub):
    stub = Path(json.loads(cli("metrics", "install", "--json").stdout)["installed"][0])
    other = stub.parent.with_name("0" * 64)
    other.mkdir()
    cli("metrics", "uninstall")
    assert list(stub.parents[2].rglob("*")) == [other.parent, other]


def test_a_module_loads_from_a_space_and_from_its_path(hub):
    space = hub / "spaces/lab/flip-rate/resolve"
    space.mkdir(parents=True)
    (space / "main").symlink_to(module_path("flip-rate"))
    for name in ("lab/flip-rate", cli("metrics", "path", "flip-rate").stdout.strip()):
        assert evaluate.load(name).compute(predictions=[1, 0], references=[0, 0])["flip_rate"] == 0.5


def test_path_and_publish_name_the_modules():
    assert "Did you mean 'flip-rate'" in cli("metrics", "path", "flip_rate").stderr
    spaces = json.loads(cli("metrics", "publish", "lab", "--dry-run", "--json").stdout)["spaces"]
    assert spaces == [f"lab/{name}" for name in NAMES]
