"""Finds the weight of each rule whose weight is "learn".

A weight minimises the log loss of gold under each square's marginals. Those exist for any rule
on any board, exact or sampled, so no kind of rule needs a gradient of its own.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...clues import Clues
from ...engine import Engine
from ...rules import Rule
from ..boards import RuledBoard

_LARGEST = 12.0
_PENALTY = 0.1  # Times the square, halved. A rule that gold never breaks still gets a number.
_PRECISION = 0.05
_LEAST_PROBABILITY = 1e-9  # A hard rule that gold breaks leaves gold none, whatever the weight.


def fit_rule_weights(
    boards: Sequence[RuledBoard], gold: Sequence[NDArray[np.int64]]
) -> dict[Rule, float]:
    """`gold` has a row for each board. Rules take turns, and get a second if there are several."""
    rules = {rule: rule for rule in boards[0].rules}
    learning = [rule for rule in rules if rule.learns]
    for rule in learning * min(2, len(learning)):
        others = [current for first, current in rules.items() if first is not rule]
        rules[rule] = rule.with_weight(_best_weight(rule, others, boards, gold))
    return {rule: rules[rule].weight for rule in learning}


def _best_weight(
    rule: Rule,
    others: Sequence[Rule],
    boards: Sequence[RuledBoard],
    gold: Sequence[NDArray[np.int64]],
) -> float:
    from scipy import optimize  # Slow to import, and labeling never needs it.

    def own_clues(board: RuledBoard, weighted: Rule) -> Clues:
        return replace(board, rules=[weighted]).rule_clues[weighted]

    tried = rule.with_weight(1.0)
    touched = [k for k, board in enumerate(boards) if own_clues(board, tried).items]
    if not touched:
        return 0.0
    rest = {k: replace(boards[k], rules=others).clues for k in touched}
    labels = np.concatenate([gold[k] for k in touched])
    known = np.flatnonzero(labels >= 0)

    def loss(weight: float) -> float:
        weighted = rule.with_weight(weight)
        found = Engine().marginals_batch(
            [boards[k].scores for k in touched],
            each=[rest[k] + own_clues(boards[k], weighted) for k in touched],
            logits=True,
        )
        right = np.concatenate([each.probabilities for each in found])[known, labels[known]]
        return float(_PENALTY * weight**2 / 2 - np.log(right + _LEAST_PROBABILITY).sum())

    bounds = max(rule.least_weight, -_LARGEST), _LARGEST
    best = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": _PRECISION})
    return round(float(best.x), 2) if best.fun < loss(0.0) else 0.0
