"""Many photos on every core, answered in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each may hold a decoded photo


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator["Future[Result]"]:
    """Threads suffice: decoding and inference release the interpreter. Few jobs run ahead of the reader."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > threads:
                yield running.popleft()
        yield from running
