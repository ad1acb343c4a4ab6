import json
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset

from cfdata.corpus import Corpus
from cfdata.corpus.writer import updating
from cfdata.errors import CfdataError, InputError
from cfdata.hub_upload.history import compare_versions, versions
from cfdata.hub_upload.release import release
from tests.helpers import cli, reviews
from tests.hub import TOKEN

REPO, KEY = "org/cf-of-cf", "datasets/org/cf-of-cf"


@pytest.fixture
def corpus(build):
    return build(steps=2).corpus.path


@pytest.fixture
def other(build, tmp_path):
    """A corpus that somebody else built from other rows."""
    return build(reviews(4), source="other", out=tmp_path / "other").corpus.path


def configs(repo, revision=None):
    manifest = json.loads(repo.files(revision)["cfdata.json"])
    return [part["config"] for part in manifest["training"] + manifest["builds"]]


def test_a_release_is_one_private_commit_and_a_tag_and_loads(hub, corpus, tmp_path):
    result = cli("release", corpus, REPO, "--version", "1.0.0")
    assert result.exit_code == 0, result.output
    repo = hub.repos[KEY]
    assert repo.private and len(repo.commits) == 2 and repo.tags == {"v1.0.0": repo.head}
    local = Corpus.open(corpus)
    for name, content in repo.files().items():
        assert str(tmp_path).encode() not in content and TOKEN.encode() not in content, name
    assert f'load_dataset("{REPO}", revision="v1.0.0")' in repo.files()["README.md"].decode()
    default = load_dataset(REPO)["train"]
    assert default.features["label"].names == ["negative", "positive"]
    assert default.to_list() == local.table(local.manifest.training[0]).to_pylist()
    streamed = load_dataset(REPO, "reviews-toy", revision="v1.0.0", split="train", streaming=True)
    assert list(streamed) == local.table(local.builds[0]).to_pylist()


def test_a_published_version_never_changes(hub, build, corpus, tmp_path):
    release(corpus, REPO, version="1.0.0", public=True)
    repo = hub.repos[KEY]
    before = repo.head
    with updating(corpus) as update:
        update.manifest.builds[0].edit_seconds += 5
    assert release(corpus, REPO, version="v1.0.0").outcome == "unchanged"
    build(steps=3)
    with pytest.raises(InputError, match="never changes"):
        release(corpus, REPO, version="1.0.0")
    with pytest.raises(InputError, match="a later one"):
        release(corpus, REPO, version="0.9.0")
    assert repo.head == before == repo.tags["v1.0.0"] and not repo.private


def test_a_dry_run_needs_no_token_and_changes_nothing(hub, corpus, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    result = cli("release", corpus, REPO, "--version", "1.0.0", "--dry-run")
    assert "reviews-toy (train): added, 24 rows" in result.stdout and "write   README.md" in result.stdout
    assert not hub.repos and all(request.startswith("GET") for request in hub.requests)
    refused = cli("release", corpus, REPO, "--version", "1.0.0")
    assert refused.exit_code == 2 and "hf auth login" in refused.stderr


def test_a_run_that_dies_at_any_request_is_finished_by_the_next(hub, corpus, other, monkeypatch):
    monkeypatch.setattr("cfdata.hub_upload.repo.PAUSES", ())
    monkeypatch.setattr("cfdata.hub_upload.release.check_corpus", lambda *_, **__: None)
    for last in count():
        hub.repos.clear()
        numbers = count()
        hub.fault = lambda _, numbers=numbers, last=last: (
            None if (n := next(numbers)) < last else "lose" if n == last else 401
        )
        try:
            release(other, REPO, version="1.0.0")
            release(corpus, REPO, version="1.1.0")
            break
        except CfdataError:
            hub.fault = lambda _: None
            release(other, REPO, version="1.0.0")
            release(corpus, REPO, version="1.1.0")
        finally:
            repo = hub.repos[KEY]
            assert len(repo.commits) == 3 and list(repo.tags.values()) == list(repo.commits)[1:]
            assert configs(repo) == ["other", "reviews", "other-toy", "reviews-toy"]
    assert last > 15


@pytest.mark.parametrize("fault", [409, 412, 429, 500, 503, "drop", "lose"])
def test_passing_faults_are_ridden_out(hub, corpus, fault):
    pending = {"/commit/", "/tag/"} | (set() if fault == 409 else {"/create"})

    def once_each(request):
        hit = {part for part in pending if part in request}
        pending.difference_update(hit)
        return fault if hit else None

    hub.fault = once_each
    assert release(corpus, REPO, version="1.0.0").outcome == "published"
    repo = hub.repos[KEY]
    assert not pending and len(repo.commits) == 2 and repo.tags == {"v1.0.0": repo.head}


@pytest.mark.parametrize(("status", "message"), [(401, "hf auth login"), (503, "same command again")])
def test_a_lasting_fault_is_one_message(hub, corpus, status, message):
    hub.fault = lambda request: status if "/commit/" in request else None
    result = cli("release", corpus, REPO, "--version", "1.0.0")
    assert result.exit_code == 1 and message in result.stderr and "Traceback" not in result.output
    assert not hub.repos[KEY].tags


@pytest.mark.parametrize("moment", ["/create", "/commit/"])
@pytest.mark.parametrize("version", ["1.0.0", "1.1.0"])
def test_two_publishers_at_once(hub, corpus, other, version, moment):
    def rival(request):
        if moment in request:
            hub.fault = lambda _: None
            release(other, REPO, version="1.0.0")

    hub.fault = rival
    if version == "1.0.0":
        with pytest.raises(InputError, match="other content"):
            release(corpus, REPO, version=version)
    else:
        release(corpus, REPO, version=version)
        assert configs(hub.repos[KEY], "v1.1.0") == ["other", "reviews", "other-toy", "reviews-toy"]
    assert configs(hub.repos[KEY], "v1.0.0") == ["other", "other-toy"]


def test_a_commit_without_its_tag_keeps_its_version(hub, corpus, other):
    release(other, REPO, version="1.0.0")
    hub.repos[KEY].tags.clear()
    with pytest.raises(InputError, match="other content"):
        release(corpus, REPO, version="1.0.0")
    release(corpus, REPO, version="1.1.0")
    assert configs(hub.repos[KEY], "v1.0.0") == ["other", "other-toy"]


def test_earlier_configs_and_other_peoples_files_stay(hub, build, corpus, tmp_path):
    release(corpus, REPO, version="1.0.0")
    repo = hub.put(KEY, {"notes.txt": b"mine", "data/reviews/extra.parquet": b"mine"})
    later = build(reviews(12)[8:], name="second", out=tmp_path / "later").corpus.path
    release(later, REPO, version="1.1.0")
    assert configs(repo) == ["reviews", "reviews-toy", "second"]
    assert load_dataset(REPO, split="train")["step"].count(0) == 12
    result = release(later, REPO, version="2.0.0", remove=["reviews-toy"])
    assert configs(repo) == ["reviews", "second"] and "reviews-toy (train): removed, 24 rows." in result.changes
    assert not any("reviews-toy" in name for name in repo.files())
    assert repo.files()["notes.txt"] == repo.files()["data/reviews/extra.parquet"] == b"mine"
    assert release(later, REPO, version="2.0.0", remove=["reviews-toy"]).outcome == "unchanged"
    with pytest.raises(InputError, match="Did you mean 'second'"):
        release(later, REPO, version="3.0.0", remove=["secnod"])


def test_a_card_that_someone_wrote_is_not_overwritten(hub, corpus):
    repo = hub.put(KEY, {"README.md": b"---\nlicense: mit\n---\n"})
    release(corpus, REPO, version="1.0.0")
    hub.put(KEY, {"README.md": repo.files()["README.md"] + b"Thanks to all."})
    with pytest.raises(InputError, match="--replace-card"):
        release(corpus, REPO, version="1.1.0")
    release(corpus, REPO, version="1.1.0", replace_card=True)
    assert b"No row has changed" in repo.files()["README.md"]


def test_both_releases_load_after_a_column_comes_and_a_split_goes(hub, build, corpus, tmp_path):
    build(reviews(12)[8:], steps=2, split="test")
    release(corpus, REPO, version="1.0.0")
    built = build(reviews(6), steps=2, out=tmp_path / "later")
    table = built.corpus.table(built.builds[0])
    pq.write_table(table.append_column("base_ppl", pa.array([2.0] * len(table))), tmp_path / "rows")
    with updating(built.corpus.path) as update:
        update.put(built.builds[0], tmp_path / "rows")
    release(built.corpus.path, REPO, version="2.0.0")
    old, new = (load_dataset(REPO, "reviews-toy", revision=tag) for tag in ("v1.0.0", "v2.0.0"))
    assert list(old) == ["train", "test"] and "base_ppl" not in old["train"].features
    assert list(new) == ["train"] and new["train"][0]["base_ppl"] == 2
    assert [(v.version, v.rows["reviews-toy"]) for v in versions(REPO)] == [("1.0.0", 36), ("2.0.0", 18)]
    changes = {(d.config, d.split): d for d in compare_versions(REPO, "1.0.0", "2.0.0")}
    assert changes["reviews-toy", "test"].change == "removed"
    assert changes["reviews-toy", "train"].metrics["verified@1"] == (8, 6)
    assert "New columns: base_ppl" in hub.repos[KEY].files()["README.md"].decode()
    assert "median base_ppl@1" in cli("versions", REPO, "1.0.0", "v2.0.0").stdout
    assert "2.0.0" in cli("versions", REPO).stdout
    assert cli("versions", REPO, "1.0.0", "3.0.0").exit_code == cli("versions", "org/absent").exit_code == 2


@pytest.mark.parametrize(
    ("pattern", "old", "new", "message"),
    [
        ("README.md", b"100.0%", b"99.0%", "does not match"),
        ("cfdata.json", b'"flipped": 8', b'"flipped": 7', "not those of its rows"),
        ("data/reviews-toy/*", b"PAR1", b"PAR2", "changed since it was built"),
    ],
)
def test_a_corpus_that_does_not_match_its_card_is_refused(hub, corpus, pattern, old, new, message):
    [file] = corpus.glob(pattern)
    file.write_bytes(file.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=message):
        release(corpus, REPO, version="1.0.0")
    assert not hub.requests


@pytest.mark.parametrize(("repo", "version"), [("cf-of-cf", "1.0.0"), ("org/../x", "1.0.0"), (REPO, "1.0")])
def test_a_wrong_id_or_version_is_refused(hub, corpus, repo, version):
    assert cli("release", corpus, repo, "--version", version).exit_code == 2
    assert not hub.requests
