"""Keeps each finished run on disk, so that the benchmark can be stopped and resumed.

The files are pickles: use only a cache folder that you made.
"""

import pickle
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch

from gugo_engine.files.atomic import replace_file
from gugo_engine.neural.encoder import Encoder
from gugo_engine.neural.windows import Rows


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def find(self, name: str) -> Any:
        """None if the run has not been made."""
        path = self.folder / f"{name}.pkl"
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def store(self, name: str, value: Any) -> None:
        with replace_file(self.folder / f"{name}.pkl") as draft:
            draft.write_bytes(pickle.dumps(value))

    def get(self, name: str, make: Callable[[], Any]) -> Any:
        if (value := self.find(name)) is None:
            value, seconds = timed(make)
            self.store(name, value)
            print(f"{name}: {seconds:.1f} s", file=sys.stderr, flush=True)
        return value


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the processor seconds that it took."""
    start = time.process_time()
    return call(), time.process_time() - start


class CachedEncoder:
    """Stands in for `Encoder`, so that every system and seed reads the same vectors."""

    device, commit, spacing = torch.device("cpu"), None, "single"

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._folder = name, folder

    @property
    def dimension(self) -> int:
        return int(self.embed([["a"]], "text")[0].shape[1])

    def embed(
        self, sequences: Sequence[Sequence[str]], unit: str, report: Any = None
    ) -> list[Rows]:
        key = f"vectors/{self.name.replace('/', '--')}.{unit}"
        known = _vectors(self._folder, key)
        if missing := [row for row in dict.fromkeys(map(tuple, sequences)) if row not in known]:
            known |= zip(missing, Encoder(self.name, "cpu").embed(missing, unit), strict=True)
            Cache(self._folder).store(key, known)
        return [known[tuple(sequence)] for sequence in sequences]


@cache
def _vectors(folder: Path, key: str) -> dict[tuple[str, ...], Rows]:
    return Cache(folder).find(key) or {}
