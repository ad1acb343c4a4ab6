import pytest

import cfdata
import toy
from cfdata.errors import CfdataError
from tests.helpers import reviews, rows_of
from tests.hub import serve_imdb


@pytest.fixture
def build_from(tmp_path):
    models = {"predictor": toy.keywords, "predictor_labels": toy.LABELS, "predictor_version": "1", "verifier": False}
    return lambda source, **more: cfdata.build(source, out=tmp_path / "corpus", editor="toy", steps=1, **models, **more)


def test_a_hub_id_builds_with_its_revision_licence_and_class_names(hub, build_from):
    repo = serve_imdb(hub, reviews())
    [build] = build_from("stanfordnlp/imdb", split="test").builds
    assert build.labels == ["neg", "pos"] and build.rows == 16
    assert (build.recipe["source"]["revision"], build.recipe["source"]["license"]) == (repo.head, "other")


@pytest.mark.parametrize("fault", ["drop", 503, 401])
def test_an_unreachable_hub_is_not_retried_and_the_message_names_data(hub, build_from, fault):
    hub.fault = lambda _: fault
    with pytest.raises(CfdataError, match=r"stanfordnlp/imdb can't be read.*--data"):
        build_from("imdb")
    assert len(hub.requests) == 1


def test_a_data_set_that_was_cached_builds_without_the_hub(hub, build_from):
    serve_imdb(hub, reviews())
    first = build_from("stanfordnlp/imdb")
    rows = rows_of(first)
    hub.fault = lambda _: "drop"
    again = build_from("stanfordnlp/imdb")
    assert rows_of(again) == rows and again.builds[0].recipe == first.builds[0].recipe


def test_a_pinned_revision_is_read_and_never_swapped_for_another(hub, build_from):
    pinned = {"source.revision": serve_imdb(hub, reviews(4)).head}
    serve_imdb(hub, reviews(8))
    assert build_from("imdb").builds[0].rows == 16
    hub.fault = lambda _: "drop"
    with pytest.raises(CfdataError, match="--data"):
        build_from("imdb", settings=pinned)
    hub.fault = lambda _: None
    assert build_from("imdb", settings=pinned).builds[0].rows == 8
    assert build_from("imdb").builds[0].rows == 16
    hub.fault = lambda _: "drop"
    assert build_from("imdb", settings=pinned).builds[0].rows == 8
