"""Labeling on Dask. This process only cuts the input into blocks and writes the text it gets."""

import contextlib
import dataclasses
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, Self

from ..errors import GugoError, InputError, MissingExtraError, ModelError
from ..files.storage import load_model, model_kind
from . import YOUNG_OBJECTS
from .models import ModelSpec, is_transformers_model
from .parts import SavedParts, fingerprint, package_fingerprint
from .runner import Done, Job, Needs, Part, Runner

try:
    import dask
    import distributed
    from distributed.gc import disable_gc_diagnosis
except ImportError as error:
    raise MissingExtraError(
        '--scheduler needs Dask: run pip install "gugo_engine[dask]"'
    ) from error

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 10
_RUNNING_PER_THREAD = 2  # One at work and one queued, so that no worker waits for this process.
_HELD_PER_THREAD = 8  # Parts that may finish ahead of a slow one, before reading pauses.
# What Dask measures for its dashboard takes 5% of a core in each process, and ours has none.
_UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
}

# A worker's one model, and the key of the job that it was loaded for.
_loaded: dict[tuple[str, Job], Runner] = {}
_lock = threading.Lock()


def _runner(job: Job, model_hash: str) -> Runner:
    if (model_hash, job) not in _loaded:
        _loaded.clear()
        runner = Runner(job)
        if fingerprint(job.model.name) != model_hash:
            raise ModelError(
                f"a worker has another model at {job.model.name} than this machine has"
            )
        _loaded[model_hash, job] = runner
    return _loaded[model_hash, job]


def _needs_on_worker(job: Job, model_hash: str) -> tuple[Needs, str]:
    with _lock:
        _loaded.clear()  # A name on the hub may have moved on since an earlier run.
        return _runner(job, model_hash).needs, package_fingerprint()


def _label_on_worker(job: Job, model_hash: str, hub_commit: str | None, part: bytes) -> Done:
    # Tokenizers are not safe to share, and the engine and torch already use a worker's cores.
    with _lock:
        if _runner(job, model_hash).needs.hub_commit != hub_commit:
            _loaded.clear()
            if _runner(job, model_hash).needs.hub_commit != hub_commit:
                raise ModelError(f"the workers have different revisions of {job.model.name}")
        return _runner(job, model_hash)(pickle.loads(part))


@dataclasses.dataclass
class _Slot:
    path: Path | None
    done: Done | None
    future: Any = None


class Cluster:
    """A connection to a scheduler, or to a cluster started here on 127.0.0.1."""

    def __init__(self, scheduler: str, workers: int | None, job: Job) -> None:
        self._scheduler, self._workers = scheduler, workers
        job = dataclasses.replace(job, model=job.model.absolute())
        self._task = job, fingerprint(job.model.name)
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_quiet())
            self._client = self._connect(stack)
            future = self._submit(_needs_on_worker)
            self._wait([future])
            self.needs: Needs
            self.needs, package = self._result(future)
            self.identity = self._task[1], self.needs.hub_commit, package
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _connect(self, stack: contextlib.ExitStack) -> Any:
        target: Any = self._scheduler
        if target == "local":
            target = stack.enter_context(
                local_cluster(self._workers or _local_workers(self._task[0].model))
            )
            # The scheduler times each collection in a callback, where Python would drop a Ctrl-C.
            disable_gc_diagnosis(force=True)
        try:
            client = distributed.Client(target, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"--scheduler {self._scheduler}: cannot connect ({error})") from None
        stack.callback(client.close)
        return client

    def label(self, parts: Iterable[Part], saved: SavedParts) -> Iterator[Done]:
        """The parts in order. Each is saved as soon as it is finished."""
        parts = iter(parts)
        slots: deque[_Slot] = deque()
        while True:
            threads = self._threads()
            running = [slot for slot in slots if slot.done is None]
            while len(running) < _RUNNING_PER_THREAD * threads and (
                len(slots) < _HELD_PER_THREAD * threads and (part := next(parts, None))
            ):
                pickled = pickle.dumps(part)
                path = saved.path(pickled)
                slots.append(slot := _Slot(path, saved.load(path)))
                if slot.done is None:
                    slot.future = self._submit(_label_on_worker, self.needs.hub_commit, pickled)
                    running.append(slot)
            if not slots:
                return
            if slots[0].done is None:
                self._wait([slot.future for slot in running])
            for slot in running:
                if slot.future.done():
                    slot.done = done = self._result(slot.future)
                    slot.future = None
                    saved.save(slot.path, done)
            while slots and (finished := slots[0].done) is not None:
                slots.popleft()
                yield finished

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Dask sends a local function by value, and bytes as they are. So the scheduler needs
        # nothing of this package, and a worker that lacks it fails like any task.
        def call(task: bytes) -> bytes:
            function, *arguments = pickle.loads(task)
            return pickle.dumps(function(*arguments))

        with self._translating():
            task = pickle.dumps((function, *self._task, *arguments))
            return self._client.submit(call, task, key=f"gugo-{uuid.uuid4().hex}")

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
                    message = f"the scheduler at {self._scheduler} has no workers; waiting for one"
                    warnings.warn(message, stacklevel=1)

    def _result(self, future: Any) -> Any:
        with self._translating():
            return pickle.loads(future.result())

    @contextlib.contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            where = "" if self._scheduler == "local" else "on a worker: "
            raise ModelError(f"{where}{error}") from None
        except ImportError as error:
            raise GugoError(
                f"on a worker: {error}; install the same gugo_engine, and its extras, on each"
            ) from None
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


def _local_workers(model: ModelSpec) -> int:
    """One a core, or just one where each would put its own copy of the model on the same GPU."""
    if model.device != "cpu" and _has_network(model.name):
        from ..neural.hub import choose_device

        if choose_device(model.device, trains=False).type != "cpu":
            return 1
    return int(dask.system.CPU_COUNT)


def _has_network(name: str) -> bool:
    kind = model_kind(Path(name))
    if kind == "gugo":
        return any(key.startswith("network.") for key in load_model(name)[2])
    return kind is not None or is_transformers_model(name)


def local_cluster(workers: int) -> Any:
    """Nothing listens beyond 127.0.0.1."""
    with dask.config.set(_UNWATCHED):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address="127.0.0.1:0",  # Else older Dasks listen on every address.
            memory_limit=0,  # Dask would pause for good a worker whose model fills its share.
            silence_logs=logging.CRITICAL,
            preload=[
                # Ctrl-C reaches every process of the terminal, but only this one should act on it.
                "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)",
                f"import gc; gc.set_threshold({YOUNG_OBJECTS})",
            ],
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
