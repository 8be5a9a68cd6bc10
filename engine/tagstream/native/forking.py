"""Shares compiling among the cores. Numba holds a lock while it works, so that takes processes."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(jobs: Sequence[Callable[[], Any]]) -> None:
    """Do some of the jobs here and the rest in forked copies, whose results reach us only through
    the cache. Where forking is not safe it does nothing, so the caller must still do them all."""
    if sys.platform != "linux" or threading.active_count() > 1 or not 1 < len(jobs) < 256:
        return
    queue, filling = os.pipe()
    os.write(filling, bytes(range(len(jobs))))
    os.close(filling)
    children = []
    try:
        # The threads that Python warns of are those of NumPy's BLAS, which handles forks.
        with warnings.catch_warnings(action="ignore"), suppress(OSError):
            for _ in range(min(cores(), len(jobs)) - 1):
                if not (child := os.fork()):
                    try:
                        _work(queue, jobs)
                    finally:
                        os._exit(0)
                children.append(child)
        _work(queue, jobs)
    except BaseException:
        for child in children:
            os.kill(child, signal.SIGKILL)
        raise
    finally:
        os.close(queue)
        for child in children:
            with suppress(ChildProcessError):  # the program may reap its children itself
                os.waitpid(child, 0)


def _work(queue: int, jobs: Sequence[Callable[[], Any]]) -> None:
    while taken := os.read(queue, 1):
        jobs[taken[0]]()
