"""Workers as processes on this machine. loky starts them, since it needs no `__main__` guard and sends closures."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from cfdata.cache import Row
from cfdata.errors import CfdataError
from cfdata.models.locate import has_gpu
from cfdata.plan import Plan
from cfdata.workers.worker import RETRIES, Brief, Remote, Worker

_worker: Worker


@contextmanager
def processes(count: int, plan: Plan) -> Iterator[list[Remote]]:
    """`count` workers that share out the cores, and the GPUs in turn. Each starts when it is first called."""
    context, brief = plan.context, Brief.of(plan)
    threads = max(1, cpu_count() // count)
    crew = [_Process(Worker(brief, context.cache.root, device), threads) for device in _devices(context.device, count)]
    try:
        yield list(crew)
    finally:
        for process in crew:
            process.stop()


def _devices(device: str, count: int) -> list[str]:
    if device not in ("auto", "cuda") or not has_gpu(device):
        return [device] * count
    import torch

    gpus = torch.cuda.device_count()
    return [f"cuda:{number % gpus}" if gpus else device for number in range(count)]


class _Process:
    def __init__(self, worker: Worker, threads: int) -> None:
        self.worker, self.threads, self.lock = worker, threads, Lock()
        self.pool = self._pool()

    def __call__(self, stage: str, rows: list[Row]) -> list[Row]:
        for _ in range(1 + RETRIES):
            try:
                return list(self.pool.submit(_run, stage, rows).result())
            except BrokenProcessPool:
                with self.lock:
                    self.pool = self._pool() if self.threads else self.pool
        raise CfdataError(f"A worker died {1 + RETRIES} times on one shard. If memory ran out, use fewer --workers.")

    def stop(self) -> None:
        with self.lock:
            self.threads = 0
            self.pool.shutdown(kill_workers=True)

    def _pool(self) -> ProcessPoolExecutor:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(self.threads))
        return ProcessPoolExecutor(1, initializer=_start, initargs=(self.worker, os.getpid()), env=limits)


def _start(worker: Worker, parent: int) -> None:
    global _worker
    _worker = worker
    # Ctrl-C is for the build, which then stops its workers. If the build is killed, they stop by themselves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _run(stage: str, rows: list[Row]) -> list[Row]:
    return _worker.run(stage, rows)
