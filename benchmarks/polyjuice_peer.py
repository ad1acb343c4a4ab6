"""Polyjuice's sampling against stock `generate`, one prompt at a time, on the prompts that the editor makes.

    python -m benchmarks.polyjuice_peer --model DIR --count 5

The peer stops at the closing marker, which the published code does not. `--edit` also runs the whole editor.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.editor_runs import arguments, chain_for, run_editor, sample_texts, show, tasks_for
from cfdata.editors.polyjuice.prompts import ANSWER
from cfdata.editors.polyjuice.sampler import TOKENS_PER_BLANK, TOP_K, Request, Sampler
from cfdata.editors.polyjuice.search import Polyjuice
from cfdata.training.loop import seeded


def stock_generate(model: Any, tokenizer: Any, request: Request, samples: int) -> list[list[str]]:
    """What `Sampler` returns for a request whose prompts have one blank each, by the plain route."""
    written = []
    for prompt in request.prompts:
        inputs = tokenizer(prompt.text, return_tensors="pt").to(model.device)
        width = inputs["input_ids"].shape[1]

        def closed(ids: torch.Tensor, *_: object, width: int = width, **__: object) -> torch.Tensor:
            return torch.tensor([ANSWER in text for text in tokenizer.batch_decode(ids[:, width:])], device=ids.device)

        output = model.generate(
            **inputs,
            do_sample=True,
            top_k=TOP_K,
            num_return_sequences=samples,
            max_new_tokens=TOKENS_PER_BLANK + 2,
            stopping_criteria=[closed],
            pad_token_id=tokenizer.eos_token_id,
        )
        written.append([text for text in tokenizer.batch_decode(output[:, width:]) if ANSWER in text])
    return written


def measure(model: str, kind: str = "sentences", count: int = 10) -> list[dict[str, Any]]:
    """Seconds to sample for one sentence of each text, and the fills that came of it."""
    settings = {"editor.model": model, "editor.max_sentences": 1, "editor.max_fluency_loss": None}
    chain = chain_for("polyjuice", settings=settings)
    editor, requests = chain.editor, list[Request]()
    assert isinstance(editor, Polyjuice) and isinstance(editor.sample, Sampler)
    sampler = editor.sample

    def record(asked: Sequence[Request]) -> list[list[list[str]]]:
        requests.extend(asked)
        return [[[] for _ in request.prompts] for request in asked]

    editor.sample = record
    editor.edit(tasks_for(chain, sample_texts(kind, count)))
    folder = chain.models["generator"].folder()
    plain = AutoModelForCausalLM.from_pretrained(folder).to(sampler.model.device)
    tokenizer, rows = AutoTokenizer.from_pretrained(folder), list[dict[str, Any]]()
    ways = {
        "stock generate": lambda request: stock_generate(plain, tokenizer, request, sampler.samples),
        "cfdata": lambda request: sampler([request])[0],
    }
    for name, sample in ways.items():
        with seeded(0):
            sample(Request(requests[0].prompts[:1], 0))
            started = time.perf_counter()
            fills = [text.partition(ANSWER)[0] for request in requests for texts in sample(request) for text in texts]
        seconds = (time.perf_counter() - started) / len(requests)
        rows.append(
            {
                "sampler": name,
                "s a sentence": seconds,
                "speed-up": rows[0]["s a sentence"] / seconds if rows else 1.0,
                "fills a sentence": len(fills) / len(requests),
                "words a fill": float(np.mean([len(fill.split()) for fill in fills])),
            }
        )
    return rows


def measure_editor(model: str, kind: str = "sentences", count: int = 10) -> list[dict[str, Any]]:
    """Time, flips and distance of the whole editor at its defaults."""
    rows, seconds = run_editor(chain_for("polyjuice", settings={"editor.model": model}), sample_texts(kind, count))
    distances = [row["distance"] for row in rows if row["status"] == "flipped"]
    flips = {"flipped %": 100 * len(distances) / len(rows), "distance": float(np.mean(distances))}
    return [{"editor": "polyjuice", "s a text": seconds / len(rows), **flips}]


def main() -> None:
    """Print the tables."""
    parser = arguments(__doc__, kind="sentences", count=5)
    parser.add_argument("--model", required=True, help="from `cfdata train polyjuice`")
    parser.add_argument("--edit", action="store_true")
    given = parser.parse_args()
    for table in [measure, measure_editor] if given.edit else [measure]:
        show(f"{given.count} {given.kind}", table(given.model, given.kind, given.count))


if __name__ == "__main__":
    main()
