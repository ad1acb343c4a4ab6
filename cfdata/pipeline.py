"""Running a plan: every shard through the cache, then into the corpus."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfdata.cache import Row, Stage, is_whole
from cfdata.corpus import Build
from cfdata.corpus.writer import updating, write_parquet
from cfdata.errors import CfdataError
from cfdata.plan import Plan, ShardResult
from cfdata.record import config_for, describe, plain_config
from cfdata.sources import Example
from cfdata.terminal import progress, say

Advance = Callable[[int], object]
# Gives the result of each shard, in order.
Executor = Callable[[Plan, Iterable[list[Example]], Advance], Iterator[ShardResult]]


def run_here(plan: Plan, shards: Iterable[list[Example]], advance: Advance) -> Iterator[ShardResult]:
    """The executor that works in this process."""
    return (plan.run_shard(shard, plan.context.cache.map, advance) for shard in shards)


def build_into(plan: Plan, out: Path, executor: Executor) -> Build:
    """Make all chains and add them to the corpus at `out`.

    :raises CfdataError: If no chain got past an error. The corpus is then left as it was.
    """
    statuses: Counter[str] = Counter()
    seconds = 0.0

    def tables(results: Iterable[ShardResult]) -> Iterator[pa.Table]:
        nonlocal seconds
        for result in results:
            seconds += result.edit_seconds
            statuses.update(result.table["status"].to_pylist())
            yield result.table

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "rows.parquet"
        with _progress(plan, plan.context.source.count(plan.recipe.limit)) as advance:
            rows = write_parquet(file, plan.schema, tables(executor(plan, plan.shards(), advance)))
        if errors := statuses["error"]:
            if statuses.keys() <= {"error", "original", "empty", "too_long"}:
                raise CfdataError("Every row failed, so no corpus was written. --debug shows where.")
            say(f"{errors} rows have the status `error`. Running the build again retries them.")
        build = describe(plan, rows=rows, edit_seconds=seconds)
        with updating(out) as update:
            return update.put(build.model_copy(update={"config": config_for(build, update.manifest)}), file)


def fill_cache(plan: Plan, executor: Executor, *, index: int, of: int) -> None:
    """Compute every `of`-th shard, starting from shard `index`, and write no corpus."""
    rows = sum(len(shard) for shard in islice(plan.shards(), index, None, of))
    with _progress(plan, rows) as advance:
        for _ in executor(plan, islice(plan.shards(), index, None, of), advance):
            pass


def cache_status(plan: Plan) -> dict[str, Any]:
    """How much of a plan is cached. Nothing is edited or trained."""

    def lookup(stage: Stage, rows: list[Row]) -> list[Row]:
        if (stored := plan.context.cache.lookup(stage, rows)) is None:
            raise LookupError
        return stored

    done: list[int] = []
    for shard in plan.shards():
        with suppress(LookupError):
            plan.run_shard(shard, lookup, done.append)
    rows = plan.context.source.count(plan.recipe.limit)
    trained = {role: model for role, model in plan.models.items() if model.origin == "trained"}
    return {
        "rows": rows,
        "steps": rows * plan.recipe.steps,
        "cached_steps": sum(done),
        "trained": {
            role: is_whole(plan.context.cache.folder_path(model.name, model.revision))
            for role, model in trained.items()
        },
    }


@contextmanager
def _progress(plan: Plan, rows: int) -> Iterator[Advance]:
    """Train first, so that the bar's rate is that of editing; then say once how long the build will take."""
    for model in plan.models.values():
        if model.origin == "trained":
            model.folder()
    total, done, started, told = rows * plan.recipe.steps, 0, time.monotonic(), False
    with progress(plain_config(plan.recipe), total, "step") as update:

        def advance(count: int) -> None:
            nonlocal done, told
            done += count
            update(count)
            if not told and (elapsed := time.monotonic() - started) > 20 and done < total / 4:
                say(f"This build will take up to {elapsed * total / done / 60:,.0f} minutes.")
                told = True

        yield advance
