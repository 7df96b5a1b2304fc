"""Many jobs on every core, answered in order, with a progress bar on a terminal."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_THREADS = 8  # each may hold a decoded photo


def in_parallel(
    work: Callable[[Job], Result], jobs: Iterable[Job], title: str = ""
) -> Generator["Future[Result]", None, None]:
    """Each job's finished future, whose `result()` raises what the job raised. A `title` shows progress.

    Threads suffice where decoding, drawing or inference release the interpreter. Few jobs run ahead of
    the reader, so memory stays level.
    """
    waiting = deque(jobs)
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    running: deque[Future[Result]] = deque()
    with progress(title, len(waiting)) as advance, ThreadPoolExecutor(threads) as pool:
        while waiting or running:
            while waiting and len(running) <= threads:
                running.append(pool.submit(work, waiting.popleft()))
            running[0].exception()  # waits
            advance()
            yield running.popleft()


@contextmanager
def progress(title: str, steps: int) -> Iterator[Callable[[], None]]:
    """Gives a function that counts one step. The bar is on stderr, and only if that is a terminal."""
    if not (title and steps > 1 and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Results for the same terminal are printed above the bar; those for a pipe or a file pass it by.
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(title, total=steps)
        yield lambda: bar.advance(task)
