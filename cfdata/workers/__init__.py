"""Running a build on several workers.

This process runs `Plan.run_shard` in a thread per worker and owns the cache. Only a stage's function runs on a worker,
so a worker needs no shared storage, and its death loses nothing but the call in hand.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from threading import Lock

from cfdata.cache import Row, Stage, quiet_datasets
from cfdata.pipeline import Advance, Executor
from cfdata.plan import Plan, ShardResult
from cfdata.sources import Example
from cfdata.workers.worker import Remote

# Finished shards wait in memory for earlier ones; this many per worker may be under way.
_AHEAD = 4

Crew = Callable[[Plan], AbstractContextManager[list[Remote]]]


def remote_executor(*, workers: int, ray: str | None) -> Executor:
    """The executor for `workers` processes here, or for the Ray cluster at the address `ray`."""
    from cfdata.workers.cluster import actors
    from cfdata.workers.processes import processes

    return partial(_execute, partial(actors, ray, workers) if ray else partial(processes, workers))


def _execute(crew: Crew, plan: Plan, shards: Iterable[list[Example]], advance: Advance) -> Iterator[ShardResult]:
    idle: SimpleQueue[Remote] = SimpleQueue()
    pending: deque[Future[ShardResult]] = deque()
    bar = Lock()

    def note(count: int) -> None:
        with bar:
            advance(count)

    def run(shard: list[Example]) -> ShardResult:
        remote = idle.get()

        def apply(stage: Stage, rows: list[Row]) -> list[Row]:
            return plan.context.cache.map(replace(stage, function=partial(remote, stage.name)), rows)

        try:
            return plan.run_shard(shard, apply, note)
        finally:
            idle.put(remote)

    with quiet_datasets(), crew(plan) as remotes:
        for remote in remotes:
            idle.put(remote)
        threads = ThreadPoolExecutor(len(remotes))
        try:
            for shard in shards:
                pending.append(threads.submit(run, shard))
                if len(pending) >= _AHEAD * len(remotes):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            # A thread that still waits for its worker ends when the crew is stopped.
            threads.shutdown(wait=False, cancel_futures=True)
