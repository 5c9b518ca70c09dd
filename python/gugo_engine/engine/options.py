"""Checks an engine's settings and hands them to the core."""

import math
import os
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

from .. import _core
from ..arrays import as_flag, as_float, as_int
from ..errors import InputError


def _between(least: float, most: float) -> Callable[[Any, str], float]:
    def check(value: Any, name: str) -> float:
        number = as_float(value, name)
        if not least <= number <= most:
            raise InputError(f"{name} must be from {least:g} to {most:g}, not {number}")
        return number

    return check


def _one_of(*members: str) -> Callable[[Any, str], int]:
    """The members are in the order of the core's enumeration."""

    def check(value: Any, name: str) -> int:
        if not isinstance(value, str) or value not in members:
            raise InputError(f"{name} must be one of {list(members)}, not {reprlib.repr(value)}")
        return members.index(value)

    return check


def _time_limit(value: Any, name: str) -> float:
    seconds = as_float(value, name)
    if not seconds >= 0:
        raise InputError(f"{name} must be 0 seconds or more, or None, not {seconds}")
    return seconds


_COMMON: dict[str, Callable[[Any, str], Any]] = {
    "time_limit": lambda value, name: math.inf if value is None else _time_limit(value, name),
    "seed": lambda value, name: as_int(value, name, most=2**64 - 1),
    "tree_bytes": as_int,
    "threads": lambda value, name: None if value is None else as_int(value, name, 1, 2**31 - 1),
}
_PAPER: dict[str, Callable[[Any, str], Any]] = {
    "simulations": lambda value, name: as_int(value, name, 1, 2**31 - 1),
    "exploration": _between(0, 1e12),
    "tau": _between(1e-12, math.inf),
    "order": _one_of("jump", "left_to_right", "right_to_left"),
    "single_candidate": as_flag,
    "neighbors_only": as_flag,
    "neighborhood": _one_of("grid", "sequence"),
    "max_depth": lambda value, name: 0 if value is None else as_int(value, name, 1, 2**31 - 1),
    "memoize": as_flag,
    "reuse_tree": as_flag,
}
_DEFAULT: dict[str, Callable[[Any, str], Any]] = {
    "simulations": lambda value, name: -1 if value is None else as_int(value, name, most=2**62),
    "exploration": _between(0, 1e12),
    "settle": as_flag,
    "exact_solvers": as_flag,
    "exact_entries": as_int,
    "block_entries": as_int,
    "lattice_width": lambda value, name: as_int(value, name, 1),
}


def core_options(paper: bool, settings: Mapping[str, Any]) -> _core.Options:
    checks = _COMMON | (_PAPER if paper else _DEFAULT)
    return _core.Options(paper, {key: checks[key](value, key) for key, value in settings.items()})


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
