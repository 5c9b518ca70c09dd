"""Labeling on this machine's cores. Parsing and formatting hold Python's lock, and take most of a
run, so each core gets a process."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from ..errors import GugoError
from . import YOUNG_OBJECTS
from .runner import Done, Part, Runner

_WAITING_PER_WORKER = 3  # Enough that none is idle, and few enough that memory stays bounded.

_runner: Runner  # A worker's own.


def in_processes(
    runner: Runner, parts: Iterable[Part], workers: int
) -> Generator[Done, None, None]:
    """The parts in order. Forked workers share the model's memory, and start at once."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start, (runner,))
    waiting: deque[Future[Done]] = deque()
    try:
        for part in parts:
            waiting.append(pool.submit(_label, part))
            while waiting and (waiting[0].done() or len(waiting) > _WAITING_PER_WORKER * workers):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise GugoError(
            "a worker was killed, perhaps for lack of memory; lower --workers or --part-size"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(runner: Runner) -> None:
    global _runner
    _runner = runner
    gc.set_threshold(YOUNG_OBJECTS)
    # Ctrl-C reaches every process of the terminal, but only the first should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _label(part: Part) -> Done:
    return _runner(part)
