import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from gugo_engine._core.learning import ChainLikelihood
from gugo_engine.errors import InputError
from gugo_engine.learn.mining import mine
from gugo_engine.learn.weights import Chain, ChainFit, fit_far, pseudo_likelihood
from random_squares import random_squares, rows_of


def random_clues(seed):
    rng = np.random.default_rng(seed)
    tables = mine(random_squares(seed, sequences=200), np.ones(5, bool))
    tables = [table.weighted(rng.normal(size=len(table))) for table in tables]
    return Chain(rng.uniform(0.2, 2), rng.normal(size=3), *tables[:3]), tables[3:]


def scorer(chain, far=()):
    clues = [
        (
            table,
            dict(
                zip(
                    zip(table.features, table.cells, strict=True),
                    table.weights.tolist(),
                    strict=True,
                )
            ),
        )
        for table in (*chain.tables, *far)
    ]

    def score(labels, features, logs):
        total = sum(chain.scale * logs[i, y] + chain.bias[y] for i, y in enumerate(labels))
        for table, weights in clues:
            for last in range(table.offsets[-1], len(labels)):
                cell = 0
                for offset in table.offsets:
                    cell = 3 * cell + labels[last - table.offsets[-1] + offset]
                present = features[last] if table.conditioned else [0]
                total += sum(weights.get((feature, cell), 0) for feature in present)
        return total

    return score


def assert_gradient(objective, weights):
    steps = 1e-5 * np.eye(len(weights))
    slopes = [
        (objective(weights + step)[0] - objective(weights - step)[0]) / 2e-5 for step in steps
    ]
    np.testing.assert_allclose(objective(weights)[1], slopes, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_forward_backward_equals_enumeration(seed):
    data = random_squares(seed + 50, sequences=6, longest=5, priors=seed % 2 == 0)
    chain, _ = random_clues(seed)
    score = scorer(chain)
    expected = sum(
        logsumexp([score(y, *rest) for y in itertools.product(range(3), repeat=len(labels))])
        - score(labels, *rest)
        for labels, *rest in rows_of(data)
    )
    fit = ChainFit(data, chain.tables)
    assert fit.loss(chain) == pytest.approx(expected)
    assert_gradient(fit._evaluate, fit._weights_of(chain))


@pytest.mark.parametrize("seed", range(4))
def test_pseudo_likelihood_equals_rescoring_each_square(seed):
    data = random_squares(seed + 50, sequences=6, priors=seed % 2 == 0)
    chain, far = random_clues(seed)
    score = scorer(chain, far)
    expected = sum(
        logsumexp([score([*labels[:i], y, *labels[i + 1 :]], *rest) for y in range(3)])
        - score(labels, *rest)
        for labels, *rest in rows_of(data)
        for i in range(len(labels))
    )
    weights = np.concatenate([table.weights for table in far]).astype(float)
    objective = pseudo_likelihood(data, chain, far)
    assert objective(weights)[0] == pytest.approx(expected, rel=1e-5)
    assert_gradient(objective, weights)


def test_a_long_sequence_does_not_underflow():
    data = random_squares(0, sequences=1500, priors=True)
    data = replace(data, starts=data.starts[[0, -1]])
    chain, _ = random_clues(0)
    assert len(data.labels) < ChainFit(data, chain.tables).loss(chain) < np.inf


def test_the_scale_trusts_good_priors_and_discounts_random_ones():
    data = random_squares(1, sequences=300, priors=True)
    tables = mine(data, np.ones(5, bool))[:3]
    noise = np.random.default_rng(0).normal(size=(len(data.labels), 3))
    # With unit noise and a signal of 1.5, the true log-odds are 1.5 times these.
    good = replace(data, log_priors=(1.5 * np.eye(3)[data.labels] + noise).astype(np.float32))
    assert ChainFit(data, tables).fit(1.0, None, lambda: None).scale < 0.1
    assert ChainFit(good, tables).fit(1.0, None, lambda: None).scale == pytest.approx(1.5, abs=0.2)


def test_far_weights_favour_the_planted_repeat():
    data = random_squares(2, sequences=400)
    tables = mine(data, np.ones(5, bool))
    chain = ChainFit(data, tables[:3]).fit(1.0, None, lambda: None)
    (gap,) = fit_far(data, chain, tables[3:4], lambda: None)
    assert gap.dense(3).argmax(axis=1).tolist() == [0, 1, 2]


GOOD = {
    "labels": 2,
    "gold": ([0, 2], [0, 1]),
    "log_priors": [],
    "features": ([0, 1, 1], [0]),
    "emissions": ([0, 1], [1]),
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


def test_the_kernel_checks_its_weights():
    kernel = ChainLikelihood(**GOOD)
    assert kernel.evaluate(np.zeros(9))[0] == pytest.approx(np.log(4))
    assert kernel.evaluate(np.full(9, 1e4))[0] == np.inf
    with pytest.raises(InputError, match="expected 9"):
        kernel.evaluate(np.zeros(8))
