"""Finds the weight of each rule whose weight is "learn".

A weight minimises the log loss of gold under each square's marginals. Those exist for any rule
on any board, exact or sampled, so no kind of rule needs a gradient of its own.
"""

from collections.abc import Sequence

import numpy as np

from ...engine import Engine
from ...rules.base import Rule
from .trial import Trial

_LARGEST = 12.0
_PENALTY = 0.1  # Times the square, halved. A rule that gold never breaks still gets a number.
_PRECISION = 0.05
_LEAST_PROBABILITY = 1e-9  # A hard rule that gold breaks leaves gold none, whatever the weight.


def fit_rule_weights(trial: Trial) -> dict[Rule, float]:
    """Rules take turns, and get a second if there are several."""
    rules = {rule: rule for rule in trial.pipeline.rules}
    learning = [rule for rule in rules if rule.learns]
    for rule in learning * min(2, len(learning)):
        others = [current for first, current in rules.items() if first is not rule]
        rules[rule] = rule.with_weight(_best_weight(rule, others, trial))
    return {rule: rules[rule].weight for rule in learning}


def _best_weight(rule: Rule, others: Sequence[Rule], trial: Trial) -> float:
    from scipy import optimize  # Slow to import, and labeling never needs it.

    if not (touched := trial.touched_by(rule.with_weight(1.0))):
        return 0.0
    boards = [trial.ruled(number, others) for number in touched]
    labels = np.concatenate([trial.gold[number] for number in touched])
    known = np.flatnonzero(labels >= 0)

    def loss(weight: float) -> float:
        weighted = rule.with_weight(weight)
        found = Engine().marginals_batch(
            [board.scores for board in boards],
            each=[b.clues + trial.pipeline.rule_clues(weighted, b.document) for b in boards],
            logits=True,
        )
        right = np.concatenate([each.probabilities for each in found])[known, labels[known]]
        return float(_PENALTY * weight**2 / 2 - np.log(right + _LEAST_PROBABILITY).sum())

    bounds = max(rule.least_weight, -_LARGEST), _LARGEST
    best = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": _PRECISION})
    return round(float(best.x), 2) if best.fun < loss(0.0) else 0.0
