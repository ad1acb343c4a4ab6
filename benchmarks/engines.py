"""Other inference engines and int8 against torch, on the default predictor, a review at a time.

    pip install onnx onnxruntime ctranslate2
    python -m benchmarks.engines

`drift` is the largest change in a review's log-odds.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.editor_runs import PREDICTOR, sample_texts, show
from cfdata.models.locate import locate

Engine = Callable[[torch.Tensor], Any]


def _engines(folder: Path, example: torch.Tensor, scratch: Path) -> Iterator[tuple[str, Engine]]:
    import ctranslate2
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    model = AutoModelForSequenceClassification.from_pretrained(folder).eval()
    yield "torch fp32", lambda ids: model(ids).logits
    small = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    yield "torch int8", lambda ids: small(ids).logits

    files = {name: str(scratch / f"{name}.onnx") for name in ("fp32", "int8")}
    torch.onnx.export(model, (example,), files["fp32"], input_names=["x"], dynamic_axes={"x": {1: "n"}}, dynamo=False)
    quantize_dynamic(files["fp32"], files["int8"], per_channel=True, reduce_range=True, op_types_to_quantize=["MatMul"])
    for name, file in files.items():
        run = onnxruntime.InferenceSession(file).run
        yield f"ONNX Runtime {name}", lambda ids, run=run: run(None, {"x": ids.numpy()})[0]  # type: ignore[misc]

    ctranslate2.converters.TransformersConverter(str(folder)).convert(str(scratch / "ct2"))
    encoder = ctranslate2.Encoder(str(scratch / "ct2"), compute_type="int8", intra_threads=torch.get_num_threads())

    def classify(ids: torch.Tensor) -> torch.Tensor:
        first = torch.tensor(np.array(encoder.forward_batch(ids.tolist()).last_hidden_state)[:, 0])
        return model.classifier(model.pre_classifier(first).relu())

    yield "CTranslate2 int8", classify


def measure(count: int = 30) -> list[dict[str, Any]]:
    """A row per engine."""
    folder = locate(PREDICTOR).folder()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    texts = [tokenizer(t, truncation=True, return_tensors="pt")["input_ids"] for t in sample_texts("reviews", count)]
    runs = {}
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        for name, engine in _engines(folder, texts[0], Path(scratch)):
            engine(texts[0])
            started = time.perf_counter()
            odds = np.diff(np.concatenate([np.asarray(engine(ids)) for ids in texts]))
            runs[name] = (time.perf_counter() - started, odds)
    plain, truth = runs["torch fp32"]
    return [
        {
            "engine": name,
            "ms a review": 1000 * s / count,
            "speed-up": plain / s,
            "drift": float(abs(odds - truth).max()),
        }
        for name, (s, odds) in runs.items()
    ]


if __name__ == "__main__":
    show("The predictor on other engines", measure())
