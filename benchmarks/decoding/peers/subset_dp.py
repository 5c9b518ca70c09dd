"""The exact dynamic program for "each label has one run": a state is a label and the set used."""

from ..boards import Array, Family
from ..timing import Stopwatch
from . import native

NAME = "compiled subset DP"


def takes(family: Family) -> bool:
    plain = list(family.transitions) == [(0, 1)] and family.links is None and family.counts is None
    return plain and family.single_run and family.width <= 16


def solve(family: Family, stopwatch: Stopwatch) -> list[Array]:
    return native.solve("subset_dp", family, stopwatch)
