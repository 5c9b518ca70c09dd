"""OR-Tools' CP-SAT on one worker, with the settings that suit these boards best.

The model has a Boolean for each square and label. Tables get as few more as they need.
"""

from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from ..boards import Array, Family
from ..timing import Stopwatch

NAME = "CP-SAT"
_SCALE = 1e6  # it takes whole numbers


def _only_bans(table: Array) -> bool:
    return bool(np.all((table == 0) | np.isinf(table)))


def takes(family: Family) -> bool:
    """Weights on every edge would take a Boolean for each pair of labels there."""
    plain = list(family.transitions) == [(0, 1)] and _only_bans(family.transitions[0, 1])
    return plain and family.counts is not None and not family.single_run


def _add_table(model: Any, first: Array, second: Array, table: Array) -> list[tuple[Any, float]]:
    """Returns its part of the objective. Labels that the table does not tell apart go together."""
    if _only_bans(table):
        for label in np.flatnonzero(np.isinf(table).any(axis=0)):
            model.add(second[label] <= sum(first[table[:, label] == 0]))
        return []
    rows, row_of = np.unique(table, axis=0, return_inverse=True)
    weights, column_of = np.unique(rows, axis=1, return_inverse=True)
    both = _booleans(model, weights)
    for chosen, kind_of, sums in [(first, row_of, both), (second, column_of, both.T)]:
        for kind, line in enumerate(sums):
            model.add(sum(line) == sum(chosen[kind_of == kind]))
    return list(zip(both.ravel(), weights.ravel(), strict=True))


def _booleans(model: Any, weights: Array) -> Array:
    made = [model.new_int_var(0, int(weight > -np.inf), "") for weight in weights.ravel()]
    return np.array(made, dtype=object).reshape(weights.shape)


def solve(family: Family, stopwatch: Stopwatch) -> list[list[int]]:
    assert family.counts is not None
    paths = []
    for board, given in enumerate(family.scores):
        scores = given.astype(float)
        scores[0] += family.start
        model = cp_model.CpModel()
        chosen = _booleans(model, scores)
        objective = list(zip(chosen.ravel(), scores.ravel(), strict=True))
        for row in chosen:
            model.add_exactly_one(row.tolist())
        for (first, second), table in family.terms(board):
            objective += _add_table(model, chosen[first], chosen[second], table)
        for label, at_least, at_most in family.counts[board].tolist():
            model.add_linear_constraint(sum(chosen[:, label]), at_least, at_most)
        model.maximize(sum(round(w * _SCALE) * each for each, w in objective if w > -np.inf))
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.symmetry_level = 0
        # These two make it 30 times as fast on forms with links.
        solver.parameters.cp_model_presolve = False
        solver.parameters.add_lp_constraints_lazily = False
        with stopwatch:
            solver.solve(model)
        paths.append([int(np.argmax([solver.value(each) for each in row])) for row in chosen])
    return paths
