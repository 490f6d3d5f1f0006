"""Threads and progress for one job.

Work is cut into pieces whose size does not depend on the thread count, results come back in order, and
BLAS is held to one thread. So every sum is taken in the same order, and the bytes never depend on threads.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

from fairctl.base.memory import reuse_large_buffers

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with a step's name, the work done, and the total if it is known."""

THREADED_ROWS = 5000
"""Threads only queue for the interpreter if their pieces have fewer rows than this."""


class Runner:
    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.threads = threads or min(cores or 1, 16)
        self.report: Progress = progress or (lambda step, done, total: None)
        self._pool = ThreadPoolExecutor(self.threads)

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        step: str | None = None,
        *,
        threaded: bool = True,
    ) -> Iterator[Outcome]:
        """Results in order, with few in flight so that memory stays bounded. Calls must not nest."""
        total = len(items) if isinstance(items, Sized) else None
        pooled = threaded and self.threads > 1 and total != 1
        outcomes = self._pooled(function, items) if pooled else map(function, items)
        for done, outcome in enumerate(outcomes, 1):
            if step:
                self.report(step, done, total)
            yield outcome

    def _pooled(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        pending: deque[Future[Outcome]] = deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def in_turn(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Call `function` on each item in order, while the next item is being made."""
        if self.threads == 1:
            for item in items:
                function(item)
            return
        with ThreadPoolExecutor(1) as worker:
            pending: deque[Future[object]] = deque()
            for item in items:
                if pending:
                    pending.popleft().result()
                pending.append(worker.submit(function, item))
            if pending:
                pending.popleft().result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


@contextmanager
def running(threads: int | None = None, progress: Progress | None = None) -> Iterator[Runner]:
    from threadpoolctl import threadpool_limits

    reuse_large_buffers()
    runner = Runner(threads, progress)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield runner
    finally:
        runner.close()
