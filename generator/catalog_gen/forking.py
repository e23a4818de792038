"""Does one piece of work on a second core. The worker is forked, so the catalog is never copied."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

Result = TypeVar("Result")

MANY_RECORDS = 1_000
"""Work on fewer takes less time than a second process costs."""

is_allowed = False
"""The command line sets this. As a library, the package never forks its caller."""


def _pays(records: int) -> bool:
    """Whether work on so many records should be shared with a second core."""
    if not is_allowed or records < MANY_RECORDS or sys.platform != "linux":
        return False
    return len(os.sched_getaffinity(0)) > 1 and threading.active_count() == 1


@contextmanager
def meanwhile(task: Callable[[], Result], *, records: int) -> Iterator[Callable[[], Result]]:
    """Gives a function that waits for the result of `task`, which must have no other effect.

    If the worker fails in any way, the task runs again here, so its error is raised as usual.
    """
    if not _pays(records):
        yield task
        return
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        # With no reader of its own, the worker ends even if this process is killed.
        receiver.close()
        with suppress(BaseException):
            sender.send(task())

    def result() -> Result:
        with suppress(EOFError, OSError):
            received: Result = receiver.recv()
            return received
        return task()

    worker = context.Process(target=work)
    with receiver:
        with sender:
            worker.start()
        try:
            yield result
        finally:
            worker.kill()
            worker.join()
