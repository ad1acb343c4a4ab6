import os
import secrets

import pytest
from hypothesis import HealthCheck, settings

import cfdata
import toy
from tests.helpers import reviews, write_jsonl

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0")
# Ray reads these on import. They keep the tests' cluster on loopback, and give it a token of its own.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Each test has an empty cache; spaCy's pipeline and Hub models are shared."""
    monkeypatch.setenv("CFDATA_CACHE", str(tmp_path / "cache"))


def _tiny(kind, **options):
    @pytest.fixture(scope="session")
    def fixture(tmp_path_factory):
        from tests import tiny

        return getattr(tiny, kind)(tmp_path_factory.mktemp(kind), **options)

    return fixture


tiny_classifier = _tiny("classifier")
tiny_verifier = _tiny("classifier", seed=1)
tiny_masked_lm = _tiny("masked_lm")
tiny_t5 = _tiny("t5")
tiny_causal_lm = _tiny("causal_lm")


@pytest.fixture
def build(tmp_path):
    """`cfdata.build` on rows, by default with the toy editor and classifiers, into `tmp_path / "corpus"`."""

    def run(rows=None, *, source="reviews", **options):
        defaults = {
            "editor": "toy",
            "predictor": toy.keywords,
            "verifier": toy.second_opinion,
            "out": tmp_path / "corpus",
        }
        options = defaults | options
        for role in ("predictor", "verifier"):
            if callable(options[role]):
                options = {f"{role}_labels": toy.LABELS, f"{role}_version": role} | options
        return cfdata.build(write_jsonl(tmp_path / f"{source}.jsonl", reviews() if rows is None else rows), **options)

    return run
