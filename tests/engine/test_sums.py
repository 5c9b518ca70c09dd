"""log Z and expected counts, against enumeration."""

import math

import numpy as np
import pytest
from scipy.special import logsumexp

from gugo_engine import Clues, Count, Engine, InfeasibleError, InputError, Link, Pattern, Scheme
from gugo_engine.engine.likelihood import log_likelihood
from oracle import BAN, MIXES, NAMES, Case, random_case, seeds

each_mix = pytest.mark.parametrize("mix", MIXES.values(), ids=MIXES)


def cases(count, mix):
    """Every third board has scores in the thousands."""
    for seed in seeds(count):
        case = random_case(seed, **mix, most=700)
        yield seed, Case(case.scores * (1000 if seed % 3 == 0 else 1), case.items)


def shares(totals):
    return np.exp(totals - logsumexp(totals))


def counts(case, weights):
    """The expected count of each label on each square, and of each pair of neighbours."""
    width = case.scores.shape[1]
    hot = np.eye(width)[case.labelings]
    pairs = np.einsum("k,kia,kib->ab", weights, hot[:, :-1], hot[:, 1:])
    return np.einsum("k,kia->ia", weights, hot), pairs


@each_mix
def test_log_partition_is_the_log_of_the_sum(mix):
    for seed, case in cases(60, mix):
        if case.best == BAN:
            continue
        found = Engine().marginals(case.scores, case.clues, logits=True)
        assert found.log_partition == pytest.approx(logsumexp(case.totals), abs=1e-9), seed
        assert found.probabilities == pytest.approx(case.marginals(), abs=1e-9), seed


def test_an_estimate_has_no_log_partition():
    links = Link([(0, 2), (1, 3), (0, 3)], np.eye(2))
    sampler = Engine()._tuned(exact_solvers=False, exact_entries=0)
    found = sampler.marginals(np.full((4, 2), 0.5), [links, np.eye(2)])
    assert not found.exact
    assert found.log_partition is None


@each_mix
@pytest.mark.parametrize(("dtype", "within"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_the_likelihood_and_its_gradient(mix, dtype, within):
    outcomes = set()
    for seed, case in cases(50, mix):
        rng = np.random.default_rng(seed)
        scores = case.scores.astype(dtype)
        case = Case(scores.astype(float), case.items)
        n, width = scores.shape
        tags = case.labelings[np.argmax(np.maximum(case.totals, -1e9) / 1e9 + rng.random(width**n))]
        tags = rng.integers(0, width, n) if seed % 5 == 0 else tags
        tags = np.where(rng.random(n) < rng.choice([0, 0.5]), -100, tags)
        allowed = (tags[:, None] == np.arange(width)) | (tags[:, None] == -100)
        gold = {"tags": tags[None]}
        if seed % 4 == 0:
            allowed |= rng.random(allowed.shape) < 0.3
            gold = {"allowed": allowed[None]}
        given = np.where(allowed[np.arange(n), case.labelings].all(axis=1), case.totals, BAN)
        outcomes.add(given.max() == BAN)
        clues = case.clues + np.zeros((width, width))
        if given.max() == BAN:
            with pytest.raises(InputError, match=r"sequence 0: .*(break|no gold tag)"):
                log_likelihood(scores[None], clues, **gold)
            continue
        found = log_likelihood(scores[None], clues, **gold)
        value = logsumexp(given) - logsumexp(case.totals)
        assert found.values[0] == pytest.approx(value, abs=2 * within), seed
        labels, pairs = counts(case, shares(given) - shares(case.totals))
        for got, wanted in [
            (found.scores, labels),
            (found.pairs, pairs),
            (found.start, labels[0]),
            (found.end, labels[-1]),
        ]:
            assert got[0] == pytest.approx(wanted, abs=within), seed
    assert outcomes == {True, False}


def test_a_batch_is_its_sequences_at_any_number_of_threads():
    rng = np.random.default_rng(0)
    scores, mask = rng.normal(size=(40, 30, 5)), rng.random((40, 30)) < 0.7
    mask[3] = False
    clues = Clues([Scheme("iob2"), Count("B-X", at_most=2)], NAMES)
    each = [Pattern(["O", "O"], float(at % 3)) for at in range(40)]
    each[5] = Count("B-X", at_least=3)
    arguments = {"each": each, "logits": True, "mask": mask}
    with pytest.raises(InfeasibleError, match="sequence 5"):
        Engine().marginals_batch(scores, clues, **arguments)
    for threads in (1, 3):
        found = Engine(threads=threads).marginals_batch(scores, clues, **arguments, errors="return")
        assert isinstance(found[5], InfeasibleError)
        assert found[3].log_partition == 0
        for at in set(range(40)) - {5}:
            alone = Engine().marginals(scores[at, mask[at]], clues + each[at], logits=True)
            assert (found[at].probabilities == alone.probabilities).all()
            assert (found[at].log_partition, found[at].names) == (alone.log_partition, NAMES)


def test_a_long_chain_of_probabilities_sums_to_one():
    priors = np.random.default_rng(0).dirichlet([1] * 3, 50_000)
    assert Engine().marginals(priors).log_partition == pytest.approx(0, abs=1e-8)
    assert Engine().marginals(priors, np.ones((3, 3))).log_partition == pytest.approx(49_999)
    assert math.isclose(Engine().marginals(priors, Count(0, at_least=1)).log_partition + 1, 1)


@pytest.mark.parametrize("weight", [-1e12, -1e30, -1e100])
@pytest.mark.parametrize("linked", [False, True], ids=["lattice", "elimination"])
def test_a_huge_weight_that_every_labeling_pays_leaves_rows_that_sum_to_one(weight, linked):
    scores = np.random.default_rng(0).normal(size=(8, 3))
    clues = [Count([0, 1, 2], at_most=5, weight=weight), Count(0, at_least=9, weight=weight)]
    clues += [Link([(0, 7), (2, 5)], np.eye(3))] * linked
    found = Engine().marginals(
        scores, [*clues, Count([0, 1], at_most=2, weight=weight)], logits=True
    )
    assert found.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-9)
