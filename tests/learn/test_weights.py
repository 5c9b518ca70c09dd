import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from gugo_engine._core.learning import ChainLikelihood, FeatureWeights
from gugo_engine.errors import InputError
from gugo_engine.learn.mining import mine, observe
from gugo_engine.learn.rows import NO_VECTORS
from gugo_engine.learn.tables import Chain
from gugo_engine.learn.weights import ChainFit
from random_squares import random_squares, rows_of

SETS = {"even": [0, 2]}
NO_BANS = np.zeros((3, 3), bool)


def random_clues(seed):
    """Odd seeds have emissions for every label and for a set, and even ones sparse tables."""
    rng, data = np.random.default_rng(seed), random_squares(seed, sequences=200)
    tables = mine(data, np.ones(5, bool))
    if seed % 2:
        tables[0] = observe(data, SETS)[0]
    if seed % 3 == 0:
        tables[2] = tables[2].select(slice(0))
    tables = [table.weighted(rng.normal(size=len(table))) for table in tables]
    return Chain(rng.uniform(0.2, 2), rng.normal(size=3), *tables[:3], SETS, 5)


def scorer(chain):
    clues = [
        (t, {(f, k): float(w) for f, k, w in zip(t.features, t.cells, t.weights, strict=True)})
        for t in chain.tables
    ]

    def score(labels, features, logs):
        total = sum(chain.scale * logs[i, y] + chain.bias[y] for i, y in enumerate(labels))
        for table, weights in clues:
            for last in range(table.offsets[-1], len(labels)):
                cell = 0
                for offset in table.offsets:
                    cell = 3 * cell + labels[last - table.offsets[-1] + offset]
                cells = [cell, 3] if table.offsets == (0,) and cell in SETS["even"] else [cell]
                for feature, value in (features[last] if table.conditioned else {0: 1}).items():
                    total += value * sum(weights.get((feature, cell), 0) for cell in cells)
        return total

    return score


def slopes(function, weights, step):
    steps = step * np.eye(len(weights), dtype=weights.dtype)
    return [(function(weights + each) - function(weights - each)) / (2 * step) for each in steps]


def varied_squares(seed, sequences):
    """With real values, sample weights and unknown labels."""
    rng = np.random.default_rng(seed)
    data = random_squares(seed + 50, sequences, longest=5, priors=seed % 4 < 2)
    values = rng.normal(size=len(data.features.items) * (seed > 2)).astype(np.float32)
    return replace(
        data,
        features=data.features._replace(values=values),
        importance=rng.uniform(0.5, 2, sequences).astype(np.float32),
        labels=np.where(rng.random(len(data.labels)) < 0.15, -1, data.labels),
    )


@pytest.mark.parametrize("seed", range(6))
def test_forward_backward_equals_enumeration(seed):
    data, chain = varied_squares(seed, 8), random_clues(seed)
    score, expected = scorer(chain), 0
    for (labels, *rest), importance in zip(rows_of(data), data.importance, strict=True):
        every = [score(y, *rest) for y in itertools.product(range(3), repeat=len(labels))]
        choices = [range(3) if label < 0 else [label] for label in labels]
        known = [score(y, *rest) for y in itertools.product(*choices)]
        expected += importance * (logsumexp(every) - logsumexp(known))
    assert ChainFit(data, chain.tables, SETS, NO_BANS).loss(chain) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_a_step_at_a_small_rate_is_the_gradient(seed):
    data, chain = varied_squares(seed, 8), random_clues(seed)
    fit = ChainFit(data, chain.tables, SETS, NO_BANS)
    start = fit._vector(chain.scale, chain.bias, *(table.weights for table in chain.tables), 0.0)
    for sequence in range(8):
        moved, rates = start.copy(), np.full_like(start, 1e-4)
        fit._kernel.descend([sequence], moved, rates, pace=1e4)
        expected = slopes(lambda w, s=sequence: fit._kernel.descend([s], w, 0 * w), start, 1e-2)
        np.testing.assert_allclose(start - moved, expected, atol=0.02)


def test_labels_that_the_bans_forbid_are_passed_over():
    data = random_squares(0, sequences=9)
    one = {"starts": np.array([0, 3]), "importance": np.ones(1), "labels": np.array([0, -1, 1])}
    data = replace(data, features=data.features.between(0, 3), **one)
    chain = random_clues(0)
    fit = ChainFit(data, chain.tables, SETS, ~np.eye(3, dtype=bool))
    assert fit.loss(chain) == 0 and not fit.fit(1.0, 0, lambda: None).emissions.weights.any()


def test_a_long_sequence_does_not_underflow():
    data = random_squares(0, sequences=1500, priors=True)
    data = replace(data, starts=data.starts[[0, -1]], importance=data.importance[:1])
    chain = random_clues(0)
    assert len(data.labels) < ChainFit(data, chain.tables, SETS, NO_BANS).loss(chain) < np.inf


def fitted(data):
    return ChainFit(data, observe(data, {}), {}, NO_BANS).fit(1.0, 0, lambda: None)


def test_the_scale_trusts_good_priors_and_discounts_random_ones():
    data = random_squares(1, sequences=300, priors=True)
    noise = np.random.default_rng(0).normal(size=(len(data.labels), 3))
    # With unit noise and a signal of 1.5, the true log-odds are 1.5 times these.
    good = replace(data, log_priors=(1.5 * np.eye(3)[data.labels] + noise).astype(np.float32))
    assert fitted(data).scale < 0.1
    assert fitted(good).scale == pytest.approx(1.5, abs=0.2)


GOOD = {
    "labels": 2,
    "gold": ([0, 2], [0, 1]),
    "importance": [1],
    "log_priors": [],
    "bans": [0, 0, 0, 0],
    "features": ([0, 1, 1], [0]),
    "values": [],
    "recased": np.empty((0, 0, 0)),
    "vectors": NO_VECTORS,
    "emissions": ([0, 1], [1]),
    "sets": ([0], []),
    "transitions": ([0, 1], [3]),
}


@pytest.mark.parametrize(
    "change",
    [
        {"labels": 0},
        {"labels": 2**20},
        {"gold": ([0, 2], [0, 2])},
        {"gold": ([], [])},
        {"gold": ([0, 5, 2], [0, 1])},
        {"log_priors": [0.0]},
        {"importance": []},
        {"bans": [0]},
        {"values": [1, 1]},
        {"sets": ([0, 1], [2])},
        {"features": ([0, 1], [0])},
        {"features": ([0, 1, 1], [1])},
        {"emissions": ([0, 2], [1])},
        {"emissions": ([0, 1], [-1])},
        {"transitions": ([0, 1], [4])},
        {"transitions": ([0], [])},
    ],
)
def test_the_kernel_refuses_parts_that_disagree(change):
    with pytest.raises(InputError):
        ChainLikelihood(**GOOD | change)


def test_the_kernels_check_their_arguments():
    kernel, zeros = ChainLikelihood(**GOOD), np.zeros(17, np.float32)
    assert kernel.descend([0], zeros, zeros) == pytest.approx(np.log(4))
    assert kernel.descend([0], np.full_like(zeros, 1e4), zeros) == pytest.approx(1e4 + np.log(2))
    with pytest.raises(InputError, match="expected 17"):
        kernel.descend([0], zeros[1:], zeros)
    with pytest.raises(InputError, match="there is no 1"):
        kernel.descend([1], zeros, zeros)
    with pytest.raises(InputError, match="features: 1 is not"):
        FeatureWeights(2, GOOD["emissions"], GOOD["sets"], [1]).scores(([0, 1], [1]), [])
