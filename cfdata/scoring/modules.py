"""What the `evaluate` modules under `metrics/` share: their inputs, options and form of result."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import datasets
import evaluate

from cfdata.errors import InputError, suggest
from cfdata.models.locate import locate
from cfdata.scoring.distances import chain_distances
from cfdata.scoring.flips import flip_rates, living, ranked
from cfdata.scoring.intervals import ByStep, Estimate, by_step, last
from cfdata.scoring.settings import BASE_MODEL, EMBEDDER

CITATION = """@inproceedings{filandrianos2023counterfactuals,
  title = {Counterfactuals of Counterfactuals: a back-translation-inspired approach to analyse counterfactual editors},
  author = {Filandrianos, Giorgos and Dervakos, Edmund and Menis Mastromichalakis, Orfeas and Zerva, Chrysoula and
    Stamou, Giorgos},
  booktitle = {Findings of the Association for Computational Linguistics: ACL 2023},
  year = {2023}
}"""

# `evaluate.combine` hands every option to every module, so each accepts them all.
_OPTIONS = {
    "distance": "words",
    "embedder": EMBEDDER,
    "predictor": None,
    "targets": None,
    "labels": (),
    "base_model": BASE_MODEL,
    "fine_model": None,
    "device": "auto",
    "precision": "auto",
}

Result = dict[str, Any]
Options = Mapping[str, Any]


class ChainMetric(evaluate.Metric):
    """A module over chains, given whole as `predictions`, or as pairs of `references` and `predictions`.

    Options may be given to `evaluate.load` or to `compute`. The class attributes make the metric card.
    """

    description: ClassVar[str]
    usage: ClassVar[str]
    example: ClassVar[str]
    limits: ClassVar[str]

    def __init__(self, **arguments: Any) -> None:
        self._options = _OPTIONS | {name: arguments.pop(name) for name in _OPTIONS if name in arguments}
        self._loaded: tuple[Any, Any] = (None, None)
        super().__init__(**arguments)

    def measure(self, chains: list[list[Any]], options: Options) -> Result:
        """The result for the chains that were added."""
        raise NotImplementedError

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add chains, or edits with their originals.

        :raises InputError: If they are not lists of the same length.
        """
        items = _listed(predictions, "predictions")
        if references is None:
            chains = [self.as_chain(item) for item in items]
        elif len(originals := _listed(references, "references")) == len(items):
            chains = [self.as_pair(original, item) for original, item in zip(originals, items, strict=True)]
        else:
            raise InputError(f"There are {len(items)} predictions and {len(originals)} references.")
        # As JSON, one schema holds texts, labels, probabilities and failures.
        stored = [json.dumps(chain, default=lambda value: value.tolist()) for chain in chains]
        super().add_batch(predictions=stored, references=[""] * len(stored))

    def add(self, *, prediction: Any = None, reference: Any = None, **plural: Any) -> None:
        """Add one chain, or one edit with its original."""
        prediction, reference = plural.get("predictions", prediction), plural.get("references", reference)
        self.add_batch(predictions=[prediction], references=None if reference is None else [reference])

    def as_chain(self, item: Any) -> list[Any]:
        """A prediction that came without a reference."""
        return _listed(item, "Without references, each prediction")

    def as_pair(self, original: Any, item: Any) -> list[Any]:
        """A prediction that came with a reference."""
        return [original, item]

    def load_model(self, kind: Any, name: Any, options: Options) -> Any:
        """A `CausalLM` or an `Embedder`. It is kept for the next call."""
        from cfdata.models.runtime import Runtime

        if options["precision"] not in ("auto", "fp32", "bf16"):
            raise InputError(f"precision must be auto, fp32 or bf16, not {options['precision']!r}.")
        model = locate(str(name))
        key = (model.revision, options["device"], options["precision"])
        if self._loaded[0] != key:
            self._loaded = (key, kind(model.folder(), Runtime(options["device"], options["precision"])))
        return self._loaded[1]

    def distances(self, chains: list[list[Any]], options: Options) -> tuple[list[list[float]], Any]:
        """See `cfdata.scoring.distances.chain_distances`."""

        def embedder() -> Any:
            from cfdata.models.embedder import Embedder

            return self.load_model(Embedder, options["embedder"], options)

        return chain_distances(texts_of(chains), options["distance"], embedder)

    def _info(self) -> Any:
        features = datasets.Features(dict.fromkeys(["predictions", "references"], datasets.Value("string")))
        return evaluate.MetricInfo(
            description=self.description,
            citation=CITATION,
            inputs_description=self.usage,
            features=features,
            license="Apache-2.0",
        )

    def compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> Any:
        """Score what is given together with what was added before.

        :raises InputError: If an input or option is wrong, or there is nothing to score.
        """
        for name in options.keys() - _OPTIONS.keys():
            raise InputError(f"There is no option {name!r}. {suggest(name, _OPTIONS)}")
        if predictions is not None or references is not None:
            self.add_batch(predictions=predictions, references=references)
        if self.writer is None and self.num_process == 1:
            raise InputError("There is nothing to score. Give predictions, or call add_batch first.")
        result = super().compute(**options)
        if isinstance(result, Exception):
            raise result
        return result

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> Result | Exception:
        # evaluate frees its files and locks only if this returns, so `compute` does the raising.
        try:
            if not predictions:
                raise InputError("There is nothing to score: predictions is empty.")
            return self.measure([json.loads(chain) for chain in predictions], self._options | options)
        except Exception as error:
            return error


class PerplexityMetric(ChainMetric):
    """Scores every text of `predictions`, be they texts or chains. References are not read."""

    def as_chain(self, item: Any) -> list[Any]:
        return [item] if item is None or isinstance(item, str | float) else super().as_chain(item)

    def as_pair(self, original: Any, item: Any) -> list[Any]:
        return self.as_chain(item)

    def perplexity(self, name: str, model: Any, chains: list[list[Any]], options: Options) -> Result:
        """The result under the key `name`."""
        from cfdata.models.causal import CausalLM

        texts = texts_of(chains)
        distinct = list(dict.fromkeys(text for chain in texts for text in chain if text.strip()))
        values = self.load_model(CausalLM, model, options).perplexities(distinct).tolist()
        known = {text: value for text, value in zip(distinct, values, strict=True) if math.isfinite(value)}
        found = [[known.get(text) for text in chain] for chain in texts]
        result = entry(name, last(by_step(found, pooled=True)))
        if any(len(chain) > 1 for chain in chains):
            result |= entries(name, by_step(found, first=0))
        return result | {f"{name}s": per_input(found, flat=all(len(chain) <= 1 for chain in chains))}


def flip_result(chains: list[list[Any]], options: Options) -> Result:
    """The flip rates of chains of texts, labels or rows of probabilities.

    :raises InputError: If texts come without a predictor, or the targets don't fit the chains.
    """
    chains = [[None if _is_nan(item) else item for item in chain] for chain in chains]
    if options["predictor"] is not None:
        chains = _predicted(chains, options)
    items = [item for chain in chains for item in chain if item is not None]
    targets = options["targets"]
    if items and all(isinstance(item, list) for item in items):
        if not all(len(item) > 1 and all(isinstance(p, int | float) and p == p for p in item) for item in items):
            raise InputError("A row of probabilities needs a number for each of two or more classes.")
        ranks = [[ranked(item) for item in living(chain)] for chain in chains]
        targets = [[second for _, second in chain] for chain in ranks] if targets is None else targets
        chains = [[*(first for first, _ in top), None][: len(chain)] for top, chain in zip(ranks, chains, strict=True)]
    else:
        _check_labels(items, options["labels"])
        if targets is None and len({*items, *options["labels"]}) <= 2:
            targets = [chain[1:] for chain in chains]
    rates = flip_rates(chains, None if targets is None else _fitted(targets, chains))
    if not rates["any_flip_rate"]:
        raise InputError("There is no edit to score: give chains of two or more, or references.")
    result: Result = {}
    for name in ("flip_rate", "any_flip_rate"):
        result |= entry(name, rates.get(name, {}).get(1))
    for name, estimates in rates.items():
        result |= entries(name, estimates)
    return result


def texts_of(chains: Iterable[Sequence[Any]]) -> list[list[str]]:
    """Each chain up to its first failure: None, or the NaN that pandas has for it.

    :raises InputError: If anything else is not a text.
    """
    found = [living([None if _is_nan(item) else item for item in chain]) for chain in chains]
    for item in (item for chain in found for item in chain if not isinstance(item, str)):
        hint = " Chains hold their original, so they take no references." if isinstance(item, list) else ""
        raise InputError(f"Expected a text, and got {repr(item)[:80]}.{hint}")
    return found


def entry(name: str, estimate: Estimate | None) -> Result:
    """A mean, and its interval as `<name>_ci`."""
    interval = [estimate.low, estimate.high] if estimate and estimate.low is not None else None
    return {name: estimate.value if estimate else None, f"{name}_ci": interval}


def entries(name: str, estimates: ByStep) -> Result:
    """An `entry` called `<name>@<step>` for each step."""
    return {key: value for step, found in estimates.items() for key, value in entry(f"{name}@{step}", found).items()}


def per_input(values: Sequence[Sequence[Any]], *, flat: bool) -> list[Any]:
    """A list for each chain; if `flat`, its only value or None."""
    return [next(iter(chain), None) if flat else list(chain) for chain in values]


def _listed(value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{what} must be a list, not {repr(value)[:80]}.")
    return list(value.to_pylist() if hasattr(value, "to_pylist") else value)


def _is_nan(item: Any) -> bool:
    return isinstance(item, float) and math.isnan(item)


def _predicted(chains: list[list[Any]], options: Options) -> list[list[Any]]:
    from cfdata.scoring.predict import predict

    texts = (text for chain in texts_of(chains) for text in chain if text.strip())
    views = predict(texts, options["predictor"], device=options["device"], precision=options["precision"])
    return [[list(views[text].values()) if text in views else None for text in chain] for chain in chains]


def _check_labels(items: Iterable[Any], labels: Sequence[Any]) -> None:
    for item in items:
        if isinstance(item, list | dict) or (isinstance(item, float) and not item.is_integer()):
            raise InputError(f"{repr(item)[:80]} is not a label. Give all labels, or all rows of probabilities.")
        if labels and item not in labels:
            raise InputError(f"{repr(item)[:80]} is not among the labels.")
        if not labels and isinstance(item, str) and len(item.split()) > 1:
            raise InputError(
                f"{item[:80]!r} looks like a text. Name the classifier with predictor=, or list the classes in labels=."
            )


def _fitted(targets: Any, chains: list[list[Any]]) -> list[list[Any]]:
    """A target per edit. A single one stands for that of a pair."""
    rows = [
        _listed(row, "A target") if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        for row in _listed(targets, "targets")
    ]
    if len(rows) != len(chains) or any(
        len(row) < len(living(chain)) - 1 for row, chain in zip(rows, chains, strict=True)
    ):
        raise InputError("targets must have a target for each edit of each chain.")
    return rows
