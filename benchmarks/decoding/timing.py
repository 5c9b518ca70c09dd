"""Times only the part of a run that counts."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


class Stopwatch:
    """Runs only inside `with` blocks. Call it to read it."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._started = 0.0

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self._seconds += time.perf_counter() - self._started

    def __call__(self) -> float:
        return self._seconds


def _once(run: Callable[[Stopwatch], Any]) -> tuple[float, Any]:
    watch = Stopwatch()
    result = run(watch)
    return watch(), result


def fastest_in_turns(
    runs: Sequence[Callable[[Stopwatch], Any]], patience: float
) -> list[tuple[float, Any]]:
    """Each run's least time and its result. The one that has had least goes next, until all have
    had `patience` seconds."""
    best: list[tuple[float, Any]] = [(math.inf, None)] * len(runs)
    spent = [0.0] * len(runs)
    while min(spent) <= patience:
        turn = spent.index(min(spent))
        started = time.perf_counter()
        seconds, result = _once(runs[turn])
        spent[turn] += time.perf_counter() - started
        best[turn] = min(seconds, best[turn][0]), result
    return best


def _whole(call: Callable[[], Any]) -> Callable[[Stopwatch], Any]:
    def run(watch: Stopwatch) -> Any:
        with watch:
            return call()

    return run


def fastest_calls(calls: Sequence[Callable[[], Any]], patience: float) -> list[tuple[float, Any]]:
    return fastest_in_turns([_whole(call) for call in calls], patience)


def watched_in_turns(runs: Sequence[Callable[[Stopwatch], Any]], patience: float) -> list[float]:
    """Each run's median time. They take turns, so that a busy spell slows them all alike."""
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + patience
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append([_once(run)[0] for run in runs])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def in_turns(calls: Sequence[Callable[[], Any]], patience: float) -> list[float]:
    return watched_in_turns([_whole(call) for call in calls], patience)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """As Markdown."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def short(value: float) -> str:
    """Three significant figures, with no exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
