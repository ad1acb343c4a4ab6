from pathlib import Path

from cfdata import Corpus
from cfdata.record import config_for


def test_a_setting_that_a_stored_build_predates_makes_a_new_config_only_once_it_is_set():
    manifest = Corpus.open(Path(__file__).parent / "corpus" / "format-1").manifest
    stored = manifest.builds[0]

    def config(value):
        recipe = stored.recipe | {"editor": stored.recipe["editor"] | {"shortlist": value}}
        return config_for(stored.model_copy(update={"recipe": recipe, "settings": "another"}), manifest)

    assert (config(None), config(2)) == (stored.config, f"{stored.config}-shortlist-2")
