"""Workers as Ray actors. Models that are not on the Hub travel through Ray's object store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cfdata.cache import Row
from cfdata.errors import CfdataError, InputError
from cfdata.models.locate import model_files
from cfdata.plan import Plan
from cfdata.workers.worker import RETRIES, Brief, Remote, Worker, portable

_CORES_PER_ACTOR = 4


@contextmanager
def actors(address: str, count: int, plan: Plan) -> Iterator[list[Remote]]:
    """`count` actors; if that is 1, one per GPU of the cluster, else one per four cores.

    :raises InputError: If Ray is not installed, or the cluster has too few cores.
    :raises CfdataError: If the cluster can't be reached.
    """
    if not find_spec("ray"):
        raise InputError("--ray needs Ray. In cfdata's checkout, run: pip install '.[ray]'")
    import ray

    with ExitStack() as stack:
        if not ray.is_initialized():
            try:
                ray.init(address, logging_level="ERROR")
            except (ConnectionError, ValueError) as error:
                raise CfdataError(f"The Ray cluster at {address} can't be used: {error}") from error
            stack.callback(ray.shutdown)
        count, share = _shares([node["Resources"] for node in ray.nodes() if node["Alive"]], count, plan.context.device)
        files = {
            model.revision: ray.put({file.name: file.read_bytes() for file in model_files(model.folder())})
            for model in portable(plan)
        }
        actor = ray.remote(max_restarts=-1, max_task_retries=RETRIES, **share)(Worker)
        crew = [actor.remote(Brief.of(plan), None, plan.context.device, partial(_fetch, files)) for _ in range(count)]
        for member in crew:
            stack.callback(ray.kill, member)
        yield [partial(_call, member) for member in crew]


def _shares(nodes: list[dict[str, float]], count: int, device: str) -> tuple[int, dict[str, float]]:
    """How many actors to start, and the resources of each, such that all of them find a place."""
    cores = [int(node.get("CPU", 0)) for node in nodes]
    if gpus := int(sum(node.get("GPU", 0) for node in nodes)) if device != "cpu" else 0:
        count = count if count > 1 else gpus
        return count, {"num_gpus": (100 // -(-count // gpus)) / 100}
    count = count if count > 1 else max(1, sum(-(-number // _CORES_PER_ACTOR) for number in cores))
    if count > sum(cores):
        raise InputError(f"The Ray cluster has {sum(cores)} cores, too few for {count} workers.")
    return count, {"num_cpus": max(n for n in range(1, max(cores) + 1) if sum(c // n for c in cores) >= count)}


def _fetch(files: dict[str, Any], revision: str, folder: Path) -> None:
    import ray

    for name, content in ray.get(files[revision]).items():
        (folder / name).write_bytes(content)


def _call(actor: Any, stage: str, rows: list[Row]) -> list[Row]:
    import ray

    try:
        return list(ray.get(actor.run.remote(stage, rows)))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayActorError as error:
        raise CfdataError(f"A Ray worker was lost for good: {str(error).strip().splitlines()[-1]}") from error
