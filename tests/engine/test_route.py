"""`stats.route` names the solvers that ran."""

import pickle

import numpy as np
import pytest

from gugo_engine import Automaton, Count, Engine, Link

PRIORS = [[0.9, 0.1], [0.1, 0.9], [0.6, 0.4]]


@pytest.mark.parametrize(
    ("clue", "route"),
    [
        (None, ("viterbi",)),
        (Count(0, at_most=2), ("viterbi",)),
        (Count(0, at_most=1), ("viterbi", "lattice")),
        (Automaton([[0, 1], [1, 0]], final=[0, -np.inf]), ("viterbi", "lattice")),
    ],
)
def test_only_the_solvers_that_a_board_needs_run(clue, route):
    best = Engine().label(PRIORS, clue)
    assert best.stats.route == route
    assert pickle.loads(pickle.dumps(best)).stats.route == route


def test_a_broken_link_goes_to_the_regions():
    route = Engine().label(PRIORS, Link([(0, 2)], -np.eye(2))).stats.route
    assert route[:2] == ("viterbi", "regions")


def test_the_papers_search_says_so():
    assert Engine.paper().label(PRIORS).stats.route == ("paper",)
