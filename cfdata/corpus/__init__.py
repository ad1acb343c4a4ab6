"""The corpus folder: parquet files, recipes, a manifest and a dataset card."""

from cfdata.corpus.manifest import Build, Corpus

__all__ = ["Build", "Corpus"]
