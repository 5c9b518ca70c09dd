"""The memory that one call takes, measured in a fresh process. Linux only."""

import ctypes
import multiprocessing
import re
from pathlib import Path

from gugo_engine import Engine

from .boards import Family


def _kilobytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found is not None
    return int(found[1])


def _measure(family: Family, engine: Engine) -> float:
    engine.label([[0.5, 0.5]] * 3)  # Pages the code in.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _kilobytes("VmRSS")
    results = family.label(engine)
    peak = _kilobytes("VmHWM")
    del results
    return (peak - before) / 1024


def peak_megabytes(family: Family, engine: Engine) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (family, engine))
