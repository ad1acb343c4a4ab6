"""The dataset card of a corpus."""

import yaml

from cfdata.corpus import Corpus


def render_card(corpus: Corpus) -> tuple[str, dict[str, bytes]]:
    """The text of `README.md`, and the figures that it shows by their path in the corpus."""
    configs: dict[str, dict] = {}
    for part in corpus.manifest.parts:
        config = configs.setdefault(part.config, {"config_name": part.config, "default": not configs, "data_files": []})
        config["data_files"].append({"split": part.split, "path": part.file})
    return f"---\n{yaml.safe_dump({'configs': list(configs.values())})}---\n# Text counterfactuals\n", {}
