"""Labeling on Dask. This process reads and writes; the workers only turn parts into labels."""

import contextlib
import dataclasses
import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Self

from ..corpus.records import Prediction, Record
from ..errors import GugoError, InputError, MissingExtraError, ModelError
from .parts import SavedParts, fingerprint
from .runner import Job, Needs, Part, Runner, as_part, located

try:
    import dask
    import distributed
except ImportError as error:
    raise MissingExtraError(
        '--scheduler needs Dask: run pip install "gugo_engine[dask]"'
    ) from error

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 10
_RUNNING_PER_THREAD = 2  # One at work and one queued, so that no worker waits for this process.
_HELD_PER_THREAD = 8  # Parts that may finish ahead of a slow one, before reading pauses.

# A worker's one model, and the key of the job that it was loaded for.
_loaded: dict[tuple[str, Job], Runner] = {}
_lock = threading.Lock()


def _runner(job: Job, model_hash: str) -> Runner:
    if (model_hash, job) not in _loaded:
        _loaded.clear()
        runner = Runner(job)
        if fingerprint(job.model) != model_hash:
            raise ModelError(f"a worker has another model at {job.model} than this machine has")
        _loaded[model_hash, job] = runner
    return _loaded[model_hash, job]


def _needs_on_worker(job: Job, model_hash: str) -> Needs:
    with _lock:
        return _runner(job, model_hash).needs


def _label_on_worker(job: Job, model_hash: str, part: Part) -> list[Prediction]:
    # Tokenizers are not safe to share, and the engine and torch already use a worker's cores.
    with _lock:
        return _runner(job, model_hash)(part)


class _Opaque:
    """Dask would walk a plain list in search of task keys, word by word."""

    def __init__(self, value: Any) -> None:
        self.value = value


@dataclasses.dataclass
class _Slot:
    records: list[Record]
    part: Part
    predictions: list[Prediction] | None
    future: Any = None


class Cluster:
    """A connection to a scheduler, or to a cluster started here on 127.0.0.1."""

    def __init__(
        self, scheduler: str, workers: int | None, job: Job, note: Callable[[str], None]
    ) -> None:
        self._scheduler, self._workers, self._note = scheduler, workers, note
        self._task = located(job), fingerprint(job.model)
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_quiet())
            self._client = self._connect(stack)
            future = self._submit(_needs_on_worker)
            self._wait([future])
            self.needs: Needs = self._result(future)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _connect(self, stack: contextlib.ExitStack) -> Any:
        target: Any = self._scheduler
        if target == "local":
            target = stack.enter_context(local_cluster(self._workers))
        try:
            client = distributed.Client(target, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"--scheduler {self._scheduler}: cannot connect ({error})") from None
        stack.callback(client.close)
        return client

    def label(
        self, parts: Iterable[list[Record]], saved: SavedParts
    ) -> Iterator[tuple[list[Record], list[Prediction]]]:
        """Each part with its labels, in order. A part is saved as soon as it is finished."""
        parts = iter(parts)
        slots: deque[_Slot] = deque()
        while True:
            threads = self._threads()
            running = [slot for slot in slots if slot.predictions is None]
            while len(running) < _RUNNING_PER_THREAD * threads and (
                len(slots) < _HELD_PER_THREAD * threads and (records := next(parts, None))
            ):
                part = as_part(records)
                slots.append(slot := _Slot(records, part, saved.load(part)))
                if slot.predictions is None:
                    slot.future = self._submit(_label_on_worker, part)
                    running.append(slot)
            if not slots:
                return
            if slots[0].predictions is None:
                self._wait([slot.future for slot in running])
            for slot in running:
                if slot.future.done():
                    slot.predictions = predictions = self._result(slot.future)
                    slot.future = None
                    saved.save(slot.part, predictions)
            while slots and (finished := slots[0].predictions) is not None:
                yield slots.popleft().records, finished

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with self._translating():
            key = f"gugo-{uuid.uuid4().hex}"
            return self._client.submit(_call, _Opaque((function, *self._task, *arguments)), key=key)

    def _threads(self) -> int:
        """Asked again and again, since workers come and go."""
        with self._translating():
            return max(1, sum(self._client.nthreads().values()))

    def _wait(self, futures: list[Any]) -> None:
        """Until one is done. Dask gives a dead worker's parts to another, or the next to join."""
        told = False
        while not any(future.done() for future in futures):
            started = time.monotonic()
            with self._translating():
                with contextlib.suppress(TimeoutError):
                    distributed.wait(futures, _PATIENCE_SECONDS, return_when="FIRST_COMPLETED")
                waited = time.monotonic() - started >= _PATIENCE_SECONDS
                if waited and not told and not self._client.nthreads():
                    told = True
                    self._note(
                        f"the scheduler at {self._scheduler} has no workers; waiting for one"
                    )

    def _result(self, future: Any) -> Any:
        with self._translating():
            return future.result().value

    @contextlib.contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            where = "" if self._scheduler == "local" else "on a worker: "
            raise ModelError(f"{where}{error}") from None
        except distributed.KilledWorker:
            raise GugoError(
                "one part killed every worker that tried it; give them more memory, or lower "
                "--part-size, and run the command again"
            ) from None
        except Exception as error:
            gone = isinstance(error, CancelledError | OSError) or self._client.status != "running"
            if isinstance(error, GugoError) or not gone:
                raise
            raise GugoError(
                f"lost the scheduler at {self._scheduler}; run the command again when it is back"
            ) from None


def _call(task: _Opaque) -> _Opaque:
    function, *arguments = task.value
    return _Opaque(function(*arguments))


def local_cluster(workers: int | None) -> Any:
    """A process a core. Nothing listens beyond 127.0.0.1, and there is no dashboard."""
    return distributed.LocalCluster(
        n_workers=workers or dask.system.CPU_COUNT,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address=None,
        memory_limit=0,  # Dask would pause a worker whose model fills its share, and never resume.
        silence_logs=logging.CRITICAL,
        # Ctrl-C reaches every process of the terminal, but only this one should act on it.
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
    )


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs each fault with a traceback, besides raising it."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
