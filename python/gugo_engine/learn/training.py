"""From examples and their out-of-fold priors to a weighted set of clues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..engine import Engine
from .clue_set import ClueSet
from .examples import Examples
from .features import CONDITIONS, feature_matrix, template
from .mining import ClueTable, mine
from .squares import Squares
from .weights import Chain, ChainFit, Step, fit_far

Progress = Callable[[str, int, int], None]

# Where the search for the penalty starts, by unit and by whether there are priors.
_FIRST_PENALTY = {("word", False): 0.5, ("word", True): 2.0, ("text", False): 3, ("text", True): 10}
_PENALTY_STEP, _MOST_PENALTY_STEPS = 3.0, 3
_LEAST_DEV = 100  # Fragments; fewer say little about the penalty.
_LARGEST_SEARCHED = 100_000  # Fragments; on more, the penalty matters little and each try is dear.
_FAR_STRENGTHS = (0.0, 0.5, 1.0)
_FAR_SIMULATIONS = 200
_LEAST_OBSERVED = 3  # A probability observed on fewer cases is mostly chance.


@dataclass(frozen=True)
class Plan:
    unit: str
    scheme: str | None
    weights: str  # "fitted" or "observed"
    screen: bool
    seed: int


def learn_clues(
    examples: Examples, log_priors: NDArray[np.float32] | None, plan: Plan, progress: Progress
) -> ClueSet:
    """`log_priors` (N, C) must come from networks that did not train on those fragments."""
    progress("Mining clues", 0, 1)
    index: dict[str, int] = {}
    features = feature_matrix(examples.sequences, plan.unit, index, grow=True)
    conditions = np.array([template(name) in CONDITIONS for name in index], dtype=bool)
    data = Squares(len(examples.classes), examples.starts, examples.labels, features, log_priors)
    train, dev = data.take(~examples.dev), data.take(examples.dev)
    final = train if examples.dev_given or not len(dev.labels) else data

    def mined(squares: Squares, least_support: int = 1) -> list[ClueTable]:
        screen = np.random.default_rng(plan.seed) if plan.screen else None
        return mine(squares, conditions, least_support, screen)

    def clue_set(chain: Chain, far: Sequence[ClueTable]) -> ClueSet:
        return ClueSet(examples.classes, plan.unit, plan.scheme, tuple(index), chain, tuple(far))

    if plan.weights == "observed":
        tables = [table.select(table.chi_squares > 0) for table in mined(final, _LEAST_OBSERVED)]
        progress("Mining clues", 1, 1)
        chain = Chain(1.0, np.zeros(data.classes), *tables[:3])
        return clue_set(chain, [table for table in tables[3:] if len(table)]).compacted()

    tables = mined(train)
    progress("Mining clues", 1, 1)
    steps = count(1)

    def step() -> None:
        done = next(steps)  # Their number is not known ahead, so the bar nears its end slowly.
        progress("Fitting weights", 100 * done // (done + 60), 100)

    first = _FIRST_PENALTY[plan.unit, log_priors is not None]
    penalty, chain = _choose_penalty(train, dev, tables[:3], first, step)
    far = fit_far(train, chain, tables[3:], step)
    strength = 1.0
    if far and len(dev.labels):
        strength = min(_FAR_STRENGTHS, key=lambda s: _errors(clue_set(chain, _scaled(far, s)), dev))
    if final is not train:
        tables = mined(final)
        chain = ChainFit(final, tables[:3]).fit(penalty, chain, step)
        far = fit_far(final, chain, tables[3:], step) if strength else []
    progress("Fitting weights", 100, 100)
    return clue_set(chain, _scaled(far, strength)).compacted()


def _choose_penalty(
    train: Squares, dev: Squares, tables: Sequence[ClueTable], first: float, step: Step
) -> tuple[float, Chain]:
    """Walks from `first` for as long as the likelihood of dev rises."""
    fitter = ChainFit(train, tables)
    penalty, chain = first, fitter.fit(first, None, step)
    if len(dev.labels) < _LEAST_DEV or len(train.labels) > _LARGEST_SEARCHED:
        return penalty, chain
    judge = ChainFit(dev, tables)
    for factor in (_PENALTY_STEP, 1 / _PENALTY_STEP):
        for _ in range(_MOST_PENALTY_STEPS):
            tried = fitter.fit(penalty * factor, chain, step)
            if judge.loss(tried) >= judge.loss(chain):
                break
            penalty, chain = penalty * factor, tried
        if penalty != first:
            break
    return penalty, chain


def _scaled(tables: Sequence[ClueTable], strength: float) -> list[ClueTable]:
    return [table.weighted(strength * table.weights) for table in tables if strength]


def _errors(clues: ClueSet, dev: Squares) -> int:
    """Pseudo-likelihood sees gold neighbours and can overrate far clues, so they are tried out."""
    # A piece may start inside a span, so the scheme is left out.
    boards = replace(clues, scheme=None).boards_of(dev.features, dev.starts, dev.log_priors)
    results = Engine(simulations=_FAR_SIMULATIONS).label_batch(
        [board.scores for board in boards], each=[board.clues for board in boards], logits=True
    )
    return int((np.concatenate([result.labels for result in results]) != dev.labels).sum())
