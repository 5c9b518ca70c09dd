"""The textbook Viterbi, compiled. On other boards than chains it sees the chain alone."""

from ..boards import Array, Family
from ..timing import Stopwatch
from . import native

NAME = "plain compiled Viterbi"


def takes(family: Family) -> bool:
    return True


def solve(family: Family, stopwatch: Stopwatch) -> list[Array]:
    return native.solve("viterbi", family, stopwatch)
