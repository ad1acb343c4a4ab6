"""The optimiser loop that every training stage uses."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch

from cfdata.models.runtime import Runtime
from cfdata.terminal import progress

T = TypeVar("T")


def length_batches(examples: Sequence[T], length: Callable[[T], int], *, size: int, seed: int) -> list[list[T]]:
    """Batches of examples of similar length, in a seeded order."""
    ordered = sorted(examples, key=length)
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    random.Random(seed).shuffle(batches)
    return batches


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block and give the caller's random state back afterwards."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def fit(
    model: Any,
    batches: Sequence[T],
    loss: Callable[[T], torch.Tensor],
    *,
    runtime: Runtime,
    learning_rate: float,
    seed: int,
    title: str,
    head_boost: float = 1.0,
) -> None:
    """One pass of AdamW over `batches`, with warm-up and linear decay, on an fp32 model.

    The word embeddings stay fixed: they are much of a small model's size and gain little from a short run.
    Budgets are counted in batches and never in seconds, so a seed decides the result. There is no dropout,
    which is slow on a processor and does little in so few passes.

    :param head_boost: Multiplies the learning rate outside the base model.
    """
    model.requires_grad_(True).eval()
    model.get_input_embeddings().requires_grad_(False)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    body = set(model.base_model.parameters())
    groups = [
        {"params": [weight for weight in weights if (weight in body) == inside], "lr": learning_rate * boost}
        for inside, boost in ((True, 1.0), (False, head_boost))
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    warm_up = max(1, len(batches) // 20)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1 - step / (len(batches) + 1))
    )
    with seeded(seed), torch.enable_grad(), progress(title, len(batches), "batch") as advance:
        for batch in batches:
            with torch.autocast(runtime.device.type, torch.bfloat16, enabled=runtime.dtype == torch.bfloat16):
                value = loss(batch)
            value.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            advance(1)
    model.requires_grad_(False)
