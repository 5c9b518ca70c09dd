"""Striking labels never costs the optimum, on boards long enough for clusters of detours."""

import numpy as np
import pytest

from gugo_engine import Automaton, Engine, InfeasibleError, Link, Transition
from oracle import BAN, seeds


def test_settled_and_unsettled_boards_have_the_same_best_labelings():
    compared = 0
    for seed in seeds(400):
        rng = np.random.default_rng(seed)
        length, width = int(rng.integers(8, 40)), int(rng.integers(2, 5))
        clues = [Link([rng.choice(length, 2, replace=False)], rng.normal(size=(width, width)))]
        for offsets in [(0, 1), (0, 1, 2), (0, 4), (0, 2, 3), (0, 1, 2, 3)][: 2 + seed % 4]:
            shape = (width,) * len(offsets)
            table = rng.normal(0, rng.choice([0.3, 1, 3]), shape) * (rng.random(shape) < 0.2)
            clues.append(Transition(np.where(rng.random(shape) < 0.02, BAN, table), offsets))
        scores = rng.normal(0, rng.choice([1, 3]), (length, width))
        k = 1 + seed % 3
        try:
            whole = Engine()._tuned(settle=False).top_k(scores, clues, k=k, logits=True)
        except InfeasibleError:
            continue
        settled = Engine().top_k(scores, clues, k=k, logits=True)
        assert all(result.optimal for result in settled + whole)
        assert [r.score for r in settled] == pytest.approx([r.score for r in whole]), seed
        compared += 1
    assert compared > 300


def test_a_label_struck_on_a_guess_comes_back_beside_one_that_a_link_bans():
    """A guessed gap strikes the middle 1, and keeps the first 2, which is never legal."""
    scores = np.array([[0, -0.1, -0.2], [0, -30, -0.3], [0, -0.4, -0.5]])
    table = np.array([[0, -np.inf, 0], [0, 0, 0], [-np.inf] * 3])
    odd = Automaton([[0, 1, 0], [1, 0, 1]], final=[0, -0.1])
    found = Engine().top_k(scores, [Link([(0, 2)], table), odd], k=27, logits=True)
    assert len(found) == 5 * 3
