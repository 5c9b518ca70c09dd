"""The engine on one thread: each board's own clues built, the batch labeled, the labels read."""

from gugo_engine import Engine

from ..boards import Array, Family
from ..timing import Stopwatch

NAME = "Engine()"


def takes(family: Family) -> bool:
    return True


def solve(family: Family, stopwatch: Stopwatch, threads: int = 1) -> list[Array]:
    engine = Engine(threads=threads)
    with stopwatch:
        return [result.labels for result in family.label(engine)]
