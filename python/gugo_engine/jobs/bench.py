"""Every search on the same boards: how long each takes to do as well as vanilla search.

One vanilla simulation is many rollouts, so times at equal simulations flatter the speed-ups. Each
search therefore climbs a ladder of budgets, and is timed at the first rung that matches the best
that vanilla reached.
"""

import math
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ..clues import Clues
from ..clues.board import Board
from ..corpus.metrics import evaluate
from ..engine import Engine, Labeling, score
from ..errors import BudgetError, InputError
from ..rules import RulesLike
from ..tagger import Tagger
from ..text.sequences import Fragments, Groups, as_sequences, documents

_LADDER = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)  # Simulations a move.
_VANILLA_SHARE = 0.3  # Of the time: it is the slowest, and sets the mark for the others.
_FIRST_RUNG_SHARE = 0.04  # Of that: less would buy vanilla a fourth rung with too few boards.
_MOST_SEQUENCES = 2000  # Enough for a steady F1; boards cost an encoder's time and much memory.
_SHORTEST_TIMING = 0.02  # Seconds. A quicker run is repeated.
_EQUAL_WITHIN = 1e-6

_TREE_SEARCHES: dict[str, Callable[..., Engine]] = {
    "vanilla": Engine.vanilla,
    "vanilla + single_candidate": partial(Engine.vanilla, single_candidate=True),
    "vanilla + neighbors_only": partial(Engine.vanilla, neighbors_only=True, max_depth=4),
    "vanilla + memoize": partial(Engine.vanilla, memoize=True),
    "paper": Engine.paper,
    "paper, left to right": partial(Engine.paper, order="left_to_right"),
    "paper, right to left": partial(Engine.paper, order="right_to_left"),
}


@dataclass(frozen=True)
class _Run:
    """One search at one budget. `score` is a board's mean, or None if a ban was broken."""

    simulations: int | None
    seconds: float
    evaluations: int
    score: float | None
    f1: float


def compare_searches(
    tagger: Tagger,
    fragments: Fragments,
    labels: Iterable[Sequence[str]],
    groups: Groups = None,
    *,
    rules: RulesLike = None,
    seconds: float = 60.0,
    seed: int = 0,
) -> dict[str, Any]:
    """Times vanilla search, each speed-up, the directed orders, Viterbi and the default search.

    They run on one thread, for about `seconds` in all, on as large a seeded sample of the boards
    as vanilla search can bear. The result is what `gugo bench --json` prints.
    """
    if not isinstance(tagger, Tagger):
        raise InputError(f"a {type(tagger).__name__} makes no boards for the searches to share")
    if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise InputError(f"seconds: {seconds!r} is not a number above 0")
    sequences, gold = as_sequences(fragments), list(labels)
    evaluate(gold, sequences)  # It names a sequence whose labels do not fit it.
    members = [each for each in documents(groups, len(gold)) if any(sequences[i] for i in each)]
    if not members:
        raise InputError("there are no fragments to label")
    random.Random(seed).shuffle(members)
    chosen: list[tuple[int, int]] = []
    for document, indices in enumerate(members):
        if len(chosen) < _MOST_SEQUENCES:
            chosen += [(index, document) for index in indices]
    boards = tagger.boards([sequences[i] for i, _ in chosen], [d for _, d in chosen], rules)

    ends_at = time.perf_counter() + seconds
    boards = _affordable(
        [board.as_in_the_paper() for board in boards], seconds * _VANILLA_SHARE, seed
    )
    trial = _Trial(boards, [gold[i] for i, _ in chosen], seed)
    tagger.decode(boards, rules=rules)  # It names the rules that leave a board no labeling.
    exact = {
        "viterbi": trial.run(Engine, None, math.inf, [board.clues.chain() for board in boards]),
        "default": trial.run(Engine, None, math.inf),
    }
    runs: dict[str, list[_Run]] = {}
    for name, search in _TREE_SEARCHES.items():
        share = 1 / (len(_TREE_SEARCHES) - len(runs)) if runs else _VANILLA_SHARE
        runs[name] = trial.climb(search, share * (ends_at - time.perf_counter()), exact["default"])
    runs |= {name: [run] if run else [] for name, run in exact.items()}
    return {
        "boards": len(boards),
        "fragments": sum(len(board.document.fragments) for board in boards),
        "metric": trial.metric,
        "searches": {name: _summary(each, runs["vanilla"]) for name, each in runs.items()},
    }


def _affordable(boards: list[Board], vanilla_seconds: float, seed: int) -> list[Board]:
    """The first boards, at least one, whose first rung leaves vanilla search time to climb."""
    allowed = vanilla_seconds * _FIRST_RUNG_SHARE
    engine = Engine.vanilla(_LADDER[0], time_limit=allowed, seed=seed)
    ends_at = time.perf_counter() + allowed
    for count, board in enumerate(boards, 1):
        engine.label_batch([board.scores], board.clues, logits=True, errors="return")
        if time.perf_counter() >= ends_at:
            return boards[:count]
    return boards


class _Trial:
    """The boards that every search gets, and their gold labels."""

    def __init__(self, boards: list[Board], gold: list[Sequence[str]], seed: int) -> None:
        self._boards, self._seed = boards, seed
        self._gold = [gold[index] for board in boards for index in board.document.indices]
        spans = evaluate(self._gold, self._gold)["span_f1"]
        self.metric = "span_f1" if spans else "micro_f1"

    def climb(self, search: Callable[..., Engine], seconds: float, best: _Run | None) -> list[_Run]:
        """Rungs until the next would not fit in the time, or one scores as much as `best`."""
        ends_at = time.perf_counter() + seconds
        runs: list[_Run] = []
        for simulations, following in pairwise((*_LADDER, math.inf)):
            run = self.run(search, int(simulations), ends_at - time.perf_counter())
            if run is None:
                break
            runs.append(run)
            late = time.perf_counter() + run.seconds * following / simulations > ends_at
            if late or (best and _reaches(run.score, best.score)):
                break
        return runs

    def run(
        self,
        search: Callable[..., Engine],
        simulations: int | None,
        seconds: float,
        clues: list[Clues] | None = None,
    ) -> _Run | None:
        """None if it does not end in time: a search that is cut short is another search."""
        if seconds <= 0:
            return None
        limit = None if seconds == math.inf else seconds
        engine = search(simulations, time_limit=limit, seed=self._seed)
        clues = clues or [board.clues for board in self._boards]
        times: list[float] = []
        while sum(times) < _SHORTEST_TIMING:
            started, results = time.perf_counter(), []
            for board, own in zip(self._boards, clues, strict=True):
                try:
                    results.append(engine.label(board.scores, own, logits=True))
                except BudgetError:
                    return None
                if time.perf_counter() - started >= seconds:
                    return None
            times.append(time.perf_counter() - started)
        evaluations = sum(result.stats.evaluations for result in results)
        return _Run(simulations, min(times), evaluations, *self._quality(results))

    def _quality(self, results: list[Labeling]) -> tuple[float | None, float]:
        total, predicted = 0.0, []
        for board, result in zip(self._boards, results, strict=True):
            total += score(board.scores, board.clues, result.labels, logits=True)
            names = np.array(board.clues.labels)[result.labels].tolist()
            predicted += [part for _, part in board.document.split(names)]
        f1 = evaluate(self._gold, predicted)[self.metric] or 0.0
        return (total / len(results) if math.isfinite(total) else None), f1


def _summary(runs: list[_Run], vanilla: list[_Run]) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for quality in ("score", "f1"):
        reached = [getattr(run, quality) for run in vanilla]
        mark = max((value for value in reached if value is not None), default=None)
        own, theirs = (
            next((run.seconds for run in each if _reaches(getattr(run, quality), mark)), None)
            for each in (runs, vanilla)
        )
        summary[f"seconds_to_equal_{quality}"] = own
        summary[f"speedup_at_equal_{quality}"] = theirs / own if own and theirs else None
    return summary | {"runs": [asdict(run) for run in runs]}


def _reaches(value: float | None, mark: float | None) -> bool:
    return value is not None and mark is not None and value >= mark - _EQUAL_WITHIN
