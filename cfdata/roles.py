"""Choosing the two classifiers of a build: the predictor and the verifier."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cfdata.cache import fingerprint
from cfdata.errors import CfdataError, InputError
from cfdata.faults import each_or_alone
from cfdata.labels import Labels, align, is_anonymous, match_name
from cfdata.models.locate import Model
from cfdata.models.predictor import PredictFunction, Predictor, as_array
from cfdata.recipe.schema import ClassifierSettings, VerifierSettings
from cfdata.text.limits import text_fault

if TYPE_CHECKING:
    from cfdata.context import Context

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
UNVERSIONED = "unversioned"
_AGREEMENT_ROWS = 100

# From texts, and the class that each is likely to have, to a row of probabilities each.
Reader = Callable[[list[str], list[int]], np.ndarray]


class Role:
    """A classifier that is a Python function, a named model, a default model, or else trained on the source."""

    name: ClassVar[str]

    def __init__(self, context: "Context", settings: ClassifierSettings) -> None:
        self.context, self.settings = context, settings
        self.function = context.functions.get(self.name)

    def default(self) -> str | None:
        """The model to use if none is named, or None to train one."""
        raise NotImplementedError

    def classes(self) -> list[str]:
        """The classes to train for."""
        return self.context.classes

    @cached_property
    def model(self) -> Model | None:
        """None for a Python function."""
        if self.function:
            return None
        if self.settings.version:
            raise InputError(
                f"This recipe's {self.name} is a Python function. Pass it to cfdata.build as {self.name}=."
            )
        name = self.settings.model or self.default()
        return self.context.model(name) if name else self.trained()

    @cached_property
    def key(self) -> str:
        """Stands for the classifier in cache keys. Nothing tells when a function changes, except its `version`."""
        if self.model:
            return self.model.revision
        return self.context.run_id if self.settings.version in (None, UNVERSIONED) else str(self.settings.version)

    def trained(self) -> Model:
        """The cached stage that fine-tunes `base` on the labelled training rows."""
        context, base = self.context, self.context.model(self.settings.base)

        def train(out: Path) -> None:
            from cfdata.training.classifier import train_classifier

            train_classifier(
                out,
                base=base.folder(),
                rows=[(text, label) for text, label in context.training_rows if label is not None],
                classes=self.classes(),
                examples=self.settings.train_examples,
                runtime=context.runtime,
                seed=context.recipe.seed,
                role=self.name,
            )

        settings = [2, base.revision, context.training_key, self.classes(), self.settings.train_examples]
        return context.trained(self.name, settings, train)

    def align(self, classes: Sequence[str]) -> Labels:
        """Match `classes` to the classifier's outputs."""
        return align(classes, self._outputs(), lambda: self._agreement(len(classes)), self.name)

    def load(self, labels: Labels) -> Predictor:
        """Load the classifier, with its outputs in the order of `labels`."""
        classifier = None if self.function else self._callable
        return Predictor(self._callable, labels.names, columns=labels.columns, classifier=classifier)

    @cached_property
    def _callable(self) -> Any:
        if self.model is None:
            return self.function
        from cfdata.models.classifier import Classifier

        return Classifier(self.model.folder(), self.context.runtime)

    def _outputs(self) -> list[str]:
        if self.model is None:
            outputs = self.settings.labels or [f"LABEL_{n}" for n in range(self._probe["outputs"])]
        elif self.model.origin == "trained":
            outputs = self.classes()
        else:
            names = self.model.config().get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
            outputs = self.settings.labels or [str(names[number]) for number in sorted(names, key=int)]
            if len(outputs) != len(names):
                raise InputError(f"{self.name}.labels has {len(outputs)} names for a model with {len(names)} outputs.")
        if len(set(outputs)) < max(2, len(outputs)):
            raise InputError(f"The {self.name} needs two or more distinct classes, and has: {', '.join(outputs)}.")
        return outputs

    def _agreement(self, classes: int) -> np.ndarray:
        counts = np.zeros((classes, self._probe["outputs"]), dtype=int)
        for label, output in self._probe["pairs"]:
            counts[label, output] += 1
        return counts

    @cached_property
    def _probe(self) -> dict[str, Any]:
        """How many outputs the classifier has, and which it chooses for some labelled rows."""
        usable = (row for row in self.context.source.sample(None, 0) if not text_fault(row.text))
        rows = list(islice(usable, _AGREEMENT_ROWS))

        def fill(folder: Path) -> None:
            views = each_or_alone(lambda texts: _rows_of(self._callable, texts), [row.text for row in rows])
            seen = [(row.label, view) for row, view in zip(rows, views, strict=True) if view is not None]
            if not seen:
                raise CfdataError(f"The {self.name} gave an answer for no row of the source.")
            pairs = [
                (label, int(view.argmax())) for label, view in seen if label is not None and not np.isnan(view).any()
            ]
            (folder / "probe.json").write_text(json.dumps({"outputs": len(seen[0][1]), "pairs": pairs}))

        folder = self.context.cache.folder("labels", fingerprint(self.key, rows), fill)
        return dict(json.loads((folder / "probe.json").read_bytes()))


class PredictorRole(Role):
    """The classifier that edits must flip."""

    name = "predictor"

    def default(self) -> str | None:
        """The sentiment model, for rows that are unlabelled or labelled negative and positive."""
        sentiment = all(match_name(name, ["negative", "positive"]) is not None for name in self.context.classes)
        return SENTIMENT_MODEL if sentiment else None


class VerifierRole(Role):
    """The classifier that labels edits. A named model may be an entailment model."""

    name = "verifier"
    settings: VerifierSettings

    def default(self) -> str | None:
        """The entailment model, if the classes have names or descriptions that it can read."""
        readable = self.settings.descriptions or not is_anonymous(self.classes())
        return ENTAILMENT_MODEL if readable and not self.settings.train else None

    def classes(self) -> list[str]:
        """The build's classes."""
        return self.context.labels.names

    @cached_property
    def labels(self) -> Labels | None:
        """The build's classes among the verifier's outputs; None for an entailment model."""
        if self._entailment_column() is not None:
            return None
        names = self.classes()
        labels = self.align(names)
        return Labels([*names, *labels.names[len(names) :]], labels.columns)

    def reader(self) -> Reader:
        """Load the verifier, with its outputs in the order of the build's classes."""
        if self.labels:
            classifier = self.load(self.labels)

            def read(texts: list[str], _: list[int]) -> np.ndarray:
                classifier.start_over({})
                return classifier(texts)

            return read
        from cfdata.models.entailment import ZeroShot

        names, entails = self.classes(), self._entailment_column()
        assert self.model and entails is not None
        claims = [self.settings.hypothesis.replace("{}", self.settings.descriptions.get(name, name)) for name in names]
        model = ZeroShot(self.model.folder(), self.context.runtime, claims, entails)
        return model if self.settings.exclusive else lambda texts, _: model(texts)

    def _entailment_column(self) -> int | None:
        names = self.model.config().get("id2label", {}) if self.model and self.model.origin != "trained" else {}
        columns = [int(number) for number, name in names.items() if name.lower() == "entailment"]
        return columns[0] if columns and match_name("entailment", self.classes()) is None else None


def _rows_of(function: PredictFunction, texts: list[str]) -> np.ndarray:
    rows = as_array(function(texts))
    if rows.ndim != 2 or len(rows) != len(texts):
        raise InputError(
            f"For {len(texts)} texts the function returned shape {rows.shape}, not a row of probabilities each."
        )
    return rows
