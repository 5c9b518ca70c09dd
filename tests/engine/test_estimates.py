"""Marginals on boards that are too wide to eliminate, against ones that are known."""

import numpy as np
import pytest

from gugo_engine import Clues, Count, Engine, Link, Pattern, Scheme, Transition
from oracle import BAN, NAMES, seeds

TYPES = np.array([0, 1, 1, 2, 2])
SAME_TYPE = np.where(TYPES[:, None] == TYPES, 0, BAN)


@pytest.mark.parametrize("sure", [3, 12])
def test_repeated_names_in_a_document_are_close(sure):
    """Three names, one of two words: exact with the usual room, and cut apart with less."""
    for seed in seeds(3):
        rng = np.random.default_rng(seed)
        scores = rng.normal(0, 1, (100, 5)) + sure * np.eye(5)[0]
        starts = rng.permutation(np.arange(1, 96, 4))[:18].reshape(3, 6)
        words = np.sort([*starts, starts[0] + 1])
        scores[words] = rng.normal(0, 0.5, (4, 6, 5)) + (TYPES > 0)
        pairs = np.stack([words[:, :-1], words[:, 1:]], axis=2).reshape(-1, 2)
        clues = Clues([Scheme("iob2"), Link(pairs, SAME_TYPE)], NAMES)
        truth, found = (
            engine.marginals(scores, clues, logits=True)
            for engine in (Engine(), Engine()._tuned(exact_entries=4000))
        )
        assert (truth.exact, found.exact) == (True, False)
        assert found.probabilities == pytest.approx(truth.probabilities, abs=0.03), seed
        assert not found.probabilities[truth.probabilities == 0].any()


@pytest.mark.parametrize("spread", [1, 3])
def test_each_field_once_is_close(spread):
    names = ["O", *(f"{prefix}-{field}" for field in range(14) for prefix in "BI")]
    clues = Clues([Scheme("iob2"), [Count(name, at_most=1) for name in names[1::2]]], names)
    scores = np.random.default_rng(0).normal(0, spread, (10, 29))
    truth = Engine()._tuned(lattice_width=2**20).marginals(scores, clues, logits=True)
    found = Engine().marginals(scores, clues, logits=True)
    assert (truth.exact, found.exact) == (True, False)
    assert found.probabilities == pytest.approx(truth.probabilities, abs=0.05)


@pytest.mark.parametrize(
    "placing", [{}, {"offsets": (0, 1, 3)}, {"at": [0, 1, 3, 3, 5]}, {"at": [4, 2]}], ids=str
)
@pytest.mark.parametrize("weight", [1.5, BAN])
def test_patterns_over_many_labels_sum_as_their_table_does(placing, weight):
    rng = np.random.default_rng(0)
    scores, chain = rng.normal(size=(9, 17)), Transition(rng.normal(size=(17, 17)))
    sets = [range(9), range(5, 14), range(3, 17)]
    table = np.zeros((17, 17, 17))
    table[np.ix_(*sets)] = weight
    found, wanted = (
        Engine().marginals(scores, [chain, Clues(clue).within(1, 9), clue], logits=True)
        for clue in (Pattern(sets, weight, **placing), Transition(table, **placing))
    )
    assert found.exact
    assert found.log_partition == pytest.approx(wanted.log_partition)
    assert found.probabilities == pytest.approx(wanted.probabilities)
