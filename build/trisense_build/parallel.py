"""Runs tasks on all cores, and shows how far they have come."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from trisense_schema.errors import TrisenseError

Task = TypeVar("Task")
Result = TypeVar("Result")

_WORKER_ENVIRONMENT = {
    # There is a worker for each core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Else glibc returns each large array to the kernel, and page faults cost a sixth of the time.
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def run_tasks(
    function: Callable[[Task], Result], tasks: Sequence[Task], workers: int
) -> Iterator[Result]:
    """Each task's result, in the order of the tasks."""
    if workers == 1 or len(tasks) < 2:
        yield from map(function, tasks)
        return
    added = _WORKER_ENVIRONMENT.keys() - os.environ.keys()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        os.environ.update({name: _WORKER_ENVIRONMENT[name] for name in added})
        try:
            results = pool.map(function, tasks)  # Starts the workers.
        finally:
            for name in added:
                del os.environ[name]
        yield from results
    except BrokenExecutor as error:
        raise TrisenseError(
            "A worker process died, perhaps for lack of memory. Run the same command again "
            "to resume, with fewer --workers if it happens again."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()


def say(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances a bar or, in a log, prints a line now and then."""
    console = Console(stderr=True)
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn(), console=console) as bar:
        task = bar.add_task(description, total=total)
        last_line = time.monotonic()

        def advance(amount: int) -> None:
            nonlocal last_line
            bar.advance(task, amount)
            if not console.is_terminal and time.monotonic() - last_line > 15:
                last_line = time.monotonic()
                say(f"{description}: {bar.tasks[0].percentage:.0f}%")

        yield advance
