"""Tasks, a scripted chat server and tiny models that the editors' tests share."""

import json
import random
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow as pa
import pytest

import toy
from cfdata.chain import Chain
from cfdata.editors.attacks.offline import no_downloads
from cfdata.options import contexts
from tests.helpers import reviews


def chain_of(editor, settings=None, *, rows=None, predictor=toy.keywords, **options):
    """The stages of a build, so that one loaded editor can be given many texts."""
    labels = {"predictor_labels": toy.LABELS, "predictor_version": "1"} if callable(predictor) else {}
    given = {f"editor.{key}": value for key, value in (settings or {}).items()}
    table = pa.Table.from_pylist(rows or reviews(12))
    [context] = contexts(table, editor=editor, predictor=predictor, settings=given, **labels | options)
    return Chain(context)


def edit(chain, *texts):
    """A step's row for each text."""
    return chain.step.function(chain.original.function([{"text": text} for text in texts]))


def tasks_of(chain, *texts):
    return chain.tasks(chain.original.function([{"text": text} for text in texts]))


def need_textattack():
    with no_downloads():
        return pytest.importorskip("textattack")


def opposite_vectors(file):
    """Vectors in which each of the toy's words is nearest to its opposite, so that a swap can flip it."""
    axes = np.eye(len(toy.OPPOSITES), dtype=int)
    lines = (f"{word} {' '.join(map(str, axes[n]))}" for n, pair in enumerate(toy.OPPOSITES.items()) for word in pair)
    file.write_text("\n".join(lines))
    return str(file)


def asked_text(request):
    """The text that a chat request wants edited."""
    return re.match(r"<text>(.*)</text>", request["messages"][2]["content"], re.DOTALL)[1]


def swap_words(request):
    """A reply with every toy word swapped, one more word changed, and white space tidied, as models do."""
    swapped = re.sub(r"\w+", lambda word: toy.SWAPS.get(word[0], word[0]), asked_text(request))
    return f"Sure!\n<text>{' '.join(swapped.replace('film', 'movie').replace('Anna', 'Eve').split())}</text>"


@contextmanager
def chat_server(reply):
    """A loopback server whose `reply` gives a text, or a status with a body and headers. Yields its URL and log."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"headers": {name.lower(): value for name, value in self.headers.items()}})
            answer = reply(requests[-1])
            if isinstance(answer, str):
                choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
                answer = (200, {"choices": [choice]}, {})
            status, body, headers = answer
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Retry-After-Ms": "1", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def tiny_generator(folder, base):
    """The byte-level GPT-2 in `base`, given whole-word tokens and taught to answer any prompt with a toy word."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    rng, fills = random.Random(0), [f" {fill}" for fill in [*toy.SWAPS, "[EMPTY]"]]
    tokenizer, model = AutoTokenizer.from_pretrained(base), AutoModelForCausalLM.from_pretrained(base)
    tokenizer.add_tokens([*fills, " [ANSWER]", " [SEP]", " <|perturb|>", " [BLANK]"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    optimiser = torch.optim.Adam(model.parameters(), lr=2e-2)
    for _ in range(80):
        ids = torch.tensor(tokenizer([f" [SEP]{rng.choice(fills)} [ANSWER]" for _ in range(32)])["input_ids"])
        positions = torch.randint(250, (32, 1)) + torch.arange(3)
        model(input_ids=ids, position_ids=positions, attention_mask=torch.ones_like(ids), labels=ids).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
