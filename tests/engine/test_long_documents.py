"""Long documents with weak priors, whose links tie nearly every square into one region."""

import numpy as np
import pytest

from gugo_engine import Clues, Count, Engine, Link, Pattern, Pin, Scheme, Transition, score
from oracle import BAN, seeds


def same_word(rng, length, scheme, cost):
    """Links each word to its last occurrence. Also returns the label names."""
    prefixes = {"iob2": "BI", "bioes": "BIES"}[scheme]
    names = ["O"] + [f"{prefix}-{kind}" for kind in "WXYZ" for prefix in prefixes]
    kinds = np.array([name[2:] for name in names])
    words = (length // 5) ** rng.random(length) // 1  # about Zipf's law
    order = np.argsort(words, kind="stable")
    pairs = np.c_[order[:-1], order[1:]][np.diff(words[order]) == 0]
    link = Link(pairs, np.where(kinds[:, None] == kinds, 0, -cost))
    return Clues([Scheme(scheme), link], names), names


@pytest.mark.parametrize("grid", [1e-9, 0.25])
def test_spots_give_the_optimum_and_the_bound_that_elimination_gives(grid):
    """Short links keep the board narrow, and a search for two labelings eliminates it whole."""
    length, width = 1200, 3
    for seed in seeds(8):
        rng = np.random.default_rng(seed)

        def weights(spread, *shape, rng=rng):
            return np.round(rng.normal(0, spread, shape) / grid) * grid

        starts = rng.integers(0, length - 5, length // 2)
        pairs = np.c_[starts, starts + rng.integers(2, 5, len(starts))]
        clues = [
            weights(0.5, width, width),
            Link(pairs[::2], weights(0.5, width, width), rng.integers(1, 3, len(pairs) // 2)),
            Link(pairs[1::2, ::-1], np.where(np.eye(width, k=1), BAN, weights(0.5, width, width))),
            Transition(weights(0.5, width, width, width), at=starts[:60]),
            Pattern([0, {1, 2}, 1], 1.0, at=starts[60:120]),
        ]
        scores = weights(1, length, width)
        best = Engine().top_k(scores, clues, k=2, logits=True)[0]
        result = Engine(0)._tuned(settle=seed % 4 > 0).label(scores, clues, logits=True)
        assert best.optimal
        assert result.score - 1e-6 <= best.score <= result.bound + 1e-6
        assert result.optimal or seed % 4 == 0
        assert result.score == pytest.approx(score(scores, clues, result.labels, logits=True))


def test_every_repeated_word_linked_is_proved_without_a_tree():
    rng = np.random.default_rng(0)
    clues, names = same_word(rng, 20_000, "iob2", 1)
    scores = rng.normal(size=(20_000, len(names))) + np.eye(len(names))[0]
    result = Engine().label(scores, clues, logits=True)
    assert (result.optimal, result.stats.simulations) == (True, 0)


@pytest.mark.parametrize("scheme", ["iob2", "bioes"])
@pytest.mark.parametrize("more", [[], [Pin({2500: 1})], [Count(1, at_most=3)]])
def test_with_no_time_at_all_links_that_must_agree_still_do(scheme, more):
    rng = np.random.default_rng(0)
    clues, names = same_word(rng, 5000, scheme, np.inf)
    scores = rng.normal(size=(5000, len(names))) + np.eye(len(names))[0]
    result = Engine(time_limit=0).label(scores, clues + more, logits=True)
    assert result.score > BAN
    assert result.score == pytest.approx(score(scores, clues + more, result.labels, logits=True))


@pytest.mark.parametrize("cost", [1, np.inf])
def test_answers_are_sound_wherever_the_time_limit_falls(cost):
    """Some of the limits fall while a region is half built, which must spoil no later call."""
    rng = np.random.default_rng(0)
    clues, names = same_word(rng, 5000, "iob2", cost)
    scores = rng.normal(size=(5000, len(names))) + np.eye(len(names))[0]
    best = Engine(0).label(scores, clues, logits=True)
    for limit in np.geomspace(2e-4, 5e-2, 24):
        engine = Engine(time_limit=limit)
        result = engine.label(scores, clues, logits=True)
        assert BAN < result.score <= best.bound + 1e-6
        assert best.score <= result.bound + 1e-6
        rows = engine.marginals(scores, clues, logits=True).probabilities
        assert rows.sum(axis=1) == pytest.approx(1)
    assert Engine(0).label(scores, clues, logits=True).score == best.score
