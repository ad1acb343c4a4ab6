import json

from cfdata.roles import ENTAILMENT_MODEL, SENTIMENT_MODEL
from tests.helpers import start
from tests.hub import serve_imdb

# `datasets` would ask a second service, at another host, for the Hub's own Parquet export.
PRELUDE = "import datasets, os, sys; datasets.config.USE_PARQUET_EXPORT = False; os.chdir(sys.argv[1]); "
CFDATA = "from cfdata.cli import main; [main(line.split()[1:], standalone_mode=False) for line in sys.argv[2:]]"
READER = """import json
default = datasets.load_dataset("org/cf-of-cf")["train"]
chains = datasets.load_dataset("org/cf-of-cf", "imdb-mice-adj", revision="v1.0.0", streaming=True)["train"]
assert "cfdata" not in sys.modules
print(json.dumps([default.features["label"].names, default.to_list(), list(chains)]))
"""


def run(code, *arguments):
    process = start("-c", PRELUDE + code, *arguments, CUDA_VISIBLE_DEVICES="")
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


def test_build_release_and_load(hub, tmp_path, tiny_classifier, tiny_verifier, tiny_t5):
    words = {"good": "positive", "bad": "negative", "great": "positive", "awful": "negative"}
    rows = [{"text": f"The film was {word}.<br />", "label": label} for word, label in words.items()]
    source = serve_imdb(hub, rows)
    models = {SENTIMENT_MODEL: tiny_classifier, ENTAILMENT_MODEL: tiny_verifier, "google-t5/t5-small": tiny_t5}
    commits = [hub.put(f"models/{name}", folder).head for name, folder in models.items()]

    commands = ["cfdata build imdb --editor mice --pos adj", "cfdata release corpus org/cf-of-cf --version 1.0.0"]
    run(CFDATA, tmp_path, *commands)
    names, default, chains = json.loads(run(READER, tmp_path))

    originals = {row["text"].strip(): names[row["label"]] for row in default if row["step"] == 0}
    assert originals == {f"The film was {word}.": label for word, label in words.items()}
    edits = [row for row in chains if row["status"] == "flipped"]
    assert edits and all(row["text"].startswith("The film was ") for row in edits)
    assert all(row["predicted_label"] == row["target_label"] for row in edits)
    card = hub.repos["datasets/org/cf-of-cf"].files("v1.0.0")["README.md"].decode()
    assert all(commit in card for commit in [source.head, *commits])
    assert "- stanfordnlp/imdb" in card and "license: other" in card and str(tmp_path) not in card
