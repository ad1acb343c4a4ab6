"""Making sure that a corpus is fit to publish."""

import tempfile

from huggingface_hub import DatasetCard

from cfdata.cache import file_hash
from cfdata.cards import render_card
from cfdata.corpus.figures import figures_of
from cfdata.corpus.manifest import CARD, MANIFEST, Corpus
from cfdata.errors import InputError


def check_corpus(corpus: Corpus, *, replace_card: bool) -> None:
    """Check that the files are those that were built, that the card states their figures, and that they load.

    :param replace_card: Leave the folder's card out of it.
    :raises InputError: If not.
    """
    if not corpus.builds:
        raise InputError(f"{corpus.path} has no builds.")
    for part in corpus.manifest.parts:
        file = corpus.path / part.file
        if not file.is_file() or not file.stem.endswith(file_hash(file)[:16]):
            raise InputError(f"{file} is missing, or has changed since it was built. Run its build again.")
        if sum(len(batch) for batch in corpus.batches(part, ["step"])) != part.rows:
            raise InputError(f"{corpus.path / MANIFEST} miscounts the rows of {part.file}. Run its build again.")
    for build in corpus.builds:
        if build.figures != figures_of(corpus, build):
            raise InputError(
                f"The figures of {build.config} in {corpus.path / MANIFEST} are not those of its rows. "
                "Build it again into a new folder."
            )
    if replace_card:
        return
    card = corpus.path / CARD
    if not card.is_file() or card.read_bytes().replace(b"\r\n", b"\n") != render_card(corpus.manifest)[0].encode():
        raise InputError(
            f"{card} does not match the corpus: it was edited, or another version of cfdata wrote it. "
            "--replace-card publishes one that is made from the data."
        )
    _check_loading(corpus)


def _check_loading(corpus: Corpus) -> None:
    import datasets

    from cfdata.sources.hub import offline

    for config in DatasetCard.load(corpus.path / CARD).data["configs"]:
        name = config["config_name"]
        try:
            with tempfile.TemporaryDirectory() as scratch, offline():
                splits = datasets.load_dataset(str(corpus.path.resolve()), name, streaming=True, cache_dir=scratch)
                for split in splits.values():
                    next(iter(split))
        except (OSError, ValueError, TypeError, StopIteration) as error:
            raise InputError(f"The config {name} of {corpus.path} does not load: {error}") from error
