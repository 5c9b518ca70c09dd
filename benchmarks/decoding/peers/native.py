"""Compiles and calls the peers that are written in C++."""

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ..boards import Array, Family
from ..timing import Stopwatch


@functools.cache
def _library(name: str) -> ctypes.CDLL:
    source = Path(__file__).with_name(f"{name}.cpp")
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, f"{name}.so")
        flags = ["-std=c++20", "-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def solve(name: str, family: Family, stopwatch: Stopwatch, *more: Array | int) -> list[Array]:
    """Calls `solve` of name.cpp once for the whole family, with `more` as further arguments."""
    function = _library(name).solve
    starts = np.cumsum([0, *map(len, family.scores)], dtype=np.int32)
    scores = np.concatenate(family.scores).astype(np.float64)
    scores[starts[:-1]] += family.start
    labels = np.zeros(len(scores), dtype=np.int32)
    table = np.ascontiguousarray(family.transitions[0, 1], dtype=np.float64)
    given = [len(family.scores), family.width, starts, scores, table, labels, *more]
    arguments: list[Any] = [
        ctypes.c_void_p(value.ctypes.data) if isinstance(value, np.ndarray) else value
        for value in given
    ]
    with stopwatch:
        function(*arguments)
    return np.split(labels, starts[1:-1])
