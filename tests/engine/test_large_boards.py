"""Boards past enumeration: planted answers, routes that must agree, and the engine's limits."""

import numpy as np
import pytest

from gugo_engine import Clues, Count, Engine, Link, Pattern, Scheme, Transition, score
from oracle import BAN, frustrated_case, seeds


def test_a_board_proved_at_the_root_used_no_simulations():
    result = Engine().label([[0.8, 0.2], [0.4, 0.6]], np.eye(2))
    assert (result.optimal, result.bound, result.stats.simulations) == (True, result.score, 0)


def test_more_simulations_give_better_scores_and_bounds():
    cases = [frustrated_case(seed, n=60, links=150) for seed in range(4)]
    totals = []
    for budget in (0, 20, 500):
        results = [Engine(budget).label(case.scores, case.clues, logits=True) for case in cases]
        totals.append(np.sum([(result.score, -result.bound) for result in results], axis=0))
    assert (np.diff(totals, axis=0) > 0).all()


def test_every_route_proves_the_same_optimum():
    for seed in seeds(12):
        case = frustrated_case(seed, n=24, width=4, links=36)
        clues = case.clues + [Count(0, 3, 5), Count({1, 2}, at_most=4, runs=True)][: seed % 3]
        engine = Engine(10**6)
        routes = [engine, engine._tuned(settle=False), engine._tuned(exact_solvers=False)]
        results = [route.label(case.scores, clues, logits=True) for route in routes]
        assert all(result.optimal for result in results)
        assert [result.score for result in results] == pytest.approx([results[0].score] * 3)


@pytest.mark.parametrize("engine", [Engine(10**9), Engine.vanilla(2000)])
def test_at_the_cap_on_the_trees_memory_the_best_labeling_is_returned(engine):
    case = frustrated_case(0, n=60, links=200)
    result = engine._tuned(tree_bytes=100_000).label(case.scores, case.clues, logits=True)
    assert not result.optimal
    assert result.stats.simulations < 2000 * 60 / 4
    assert result.score == pytest.approx(case.score(result.labels))


def test_a_planted_answer_is_found_and_proved_among_a_million_fragments():
    rng = np.random.default_rng(0)
    length = 1_000_000
    planted = np.arange(length) % 3
    scores = np.eye(3, dtype=np.float32)[planted]
    misled = rng.choice(length // 2, 5000, replace=False)
    scores[misled, (planted[misled] + 1) % 3] = 1.5
    pairs = np.c_[misled, misled + 3 * (length // 6)]
    scores[pairs[:, 1]] *= 5
    result = Engine().label(scores, Link(pairs, 2 * np.eye(3)), logits=True)
    assert result.optimal
    assert (result.labels == planted).all()


def test_a_thousand_labels_with_a_long_pattern():
    rng = np.random.default_rng(0)
    scores, table = rng.normal(size=(12, 1000)), rng.normal(size=(1000, 1000))
    first, second = Engine().top_k(scores, table, k=2, logits=True)
    result = Engine().label(scores, [table, Pattern(first.labels, BAN)], logits=True)
    assert result.optimal
    assert result.labels.tolist() == second.labels.tolist()


def test_tables_too_large_to_copy_are_read_in_place():
    rng = np.random.default_rng(0)
    scores, table = rng.normal(size=(150, 400)), rng.normal(size=(400, 400))
    clues = [table, Link([(0, 149)], rng.normal(0, 0.1, (400, 400)))]
    settled = Engine().label(scores, clues, logits=True)
    whole = Engine(0)._tuned(settle=False).label(scores, clues, logits=True)
    assert settled.optimal
    assert whole.score <= settled.score + 1e-9 <= whole.bound + 2e-9
    assert whole.bound - whole.score < 0.5


@pytest.mark.parametrize("quota", [3, 1500])
def test_an_exact_count_on_a_long_sequence_takes_the_best_squares(quota):
    gains = np.random.default_rng(0).normal(size=20_000)
    scores = np.c_[gains, np.zeros_like(gains)]
    result = Engine().label(scores, Count(0, quota, quota), logits=True)
    assert result.optimal
    assert result.score == pytest.approx(np.sort(gains)[-quota:].sum())
    linked = Engine().label(
        scores, [Count(0, quota, quota), Link([(5, 900)], np.eye(2))], logits=True
    )
    assert np.count_nonzero(linked.labels == 0) == quota
    assert linked.bound >= linked.score >= result.score


@pytest.mark.parametrize("mask", [-1e4, -1e30, float(np.finfo(np.float32).min)])
def test_a_huge_penalty_works_as_a_ban(mask):
    for seed in seeds(20):
        rng = np.random.default_rng(seed)
        case = frustrated_case(seed, n=14, width=4, links=20)
        holes = rng.random((3, 4, 4)) < 0.15
        holes[:, 0, 0] = False
        found = []
        for weight in (mask, BAN):
            tables = np.where(holes, weight, 0)
            more = [
                Transition(tables[0]),
                Transition(tables[1], (0, 3)),
                Count(1, 0, 2, weight=weight),
            ]
            found.append(Engine().label(case.scores, case.clues + more, logits=True))
        assert found[0].optimal
        assert found[0].score == pytest.approx(found[1].score)


def test_marginals_of_a_long_sharp_chain_do_not_underflow():
    scores = np.random.default_rng(0).normal(0, 2000, (3000, 3))
    clues = Clues([Scheme("iob2")], ["O", "B-X", "I-X"])
    found = Engine().marginals(scores, clues, logits=True)
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    best = Engine().label(scores, clues, logits=True)
    assert (found.probabilities.argmax(axis=1) == best.labels).all()


@pytest.mark.parametrize("make", [Engine, Engine.paper, Engine.vanilla])
def test_with_no_time_at_all_bans_between_neighbours_still_hold(make):
    names = ["O"] + [f"{prefix}-{kind}" for kind in range(10) for prefix in "BIES"]
    scores = np.random.default_rng(0).normal(size=(5000, len(names)))
    clues = Clues([Scheme("bioes"), Transition(np.eye(len(names)), (0, 2))], names)
    result = make(time_limit=0).label(scores, clues, logits=True)
    assert not result.optimal
    assert score(scores, clues, result.labels, logits=True) == pytest.approx(result.score)
    assert result.score > BAN


def test_a_time_limit_ends_a_search_that_has_budget_left():
    case = frustrated_case(0, n=200, links=600)
    engine = Engine(10**15, time_limit=0.05)
    result = engine.label(case.scores, case.clues, logits=True)
    assert result.bound > result.score == pytest.approx(case.score(result.labels))
    assert not engine.top_k(case.scores, case.clues, k=3, logits=True)[0].optimal
    found = engine.marginals(case.scores, case.clues, logits=True)
    assert not found.exact
    assert found.probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("mask", [-1e20, float(np.finfo(np.float32).min)])
def test_a_huge_penalty_in_an_unproved_answer_leaves_the_bound_true(mask):
    rng = np.random.default_rng(0)
    for _ in seeds(8):
        planted = rng.integers(0, 4, 80)
        pairs = rng.integers(0, 80, (400, 2))
        differ = Link(pairs[planted[pairs[:, 0]] != planted[pairs[:, 1]]], mask * np.eye(4))
        scores = rng.normal(5, 1, (80, 4))
        for result in Engine(20).top_k(scores, differ, k=2, logits=True):
            assert result.bound >= score(scores, differ, planted, logits=True)


def test_many_patterns_on_the_same_squares_act_as_one_table():
    rng = np.random.default_rng(0)
    triples, weights = rng.integers(0, 15, (200, 3)), rng.normal(size=200)
    table = np.zeros((15, 15, 15))
    np.add.at(table, tuple(triples.T), weights)
    scores = rng.normal(0, 2, (300, 15))
    patterns = [Pattern(triple, weight) for triple, weight in zip(triples, weights, strict=True)]
    sparse, dense = (Engine().label(scores, c, logits=True) for c in (patterns, Transition(table)))
    assert sparse.optimal
    assert sparse.score == pytest.approx(dense.score)


def test_a_long_list_of_ties_has_no_labeling_twice():
    results = Engine().top_k(np.full((8, 3), 1 / 3), Count(0, at_most=7), k=10**9)
    assert len({tuple(result.labels) for result in results}) == len(results) == 3**8 - 1


def test_a_ban_on_a_link_of_tiny_weight_is_still_a_ban():
    differ = Link([(0, 2)], np.where(np.eye(2), BAN, 0), [1e-260])
    assert Engine().label([[0.9, 0.1], [0.6, 0.4], [0.8, 0.2]], differ).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("engine", [Engine(), Engine(time_limit=0)])
@pytest.mark.slow
def test_marginals_out_of_time_or_room_are_still_an_estimate(engine):
    priors = np.random.default_rng(0).dirichlet([5, 5], 5000)
    priors[5] = [0.999, 0.001]
    clues = [Transition([[0.5, -1], [-1, 1]]), Link([(0, 5)], 3 * np.eye(2))]
    wanted = Engine().marginals(priors, clues)
    assert wanted.exact
    assert np.abs(wanted.probabilities - priors).mean() > 0.2
    # The count has too many states to sum over, and a limit that no likely labeling comes near.
    found = engine.marginals(priors, [*clues, Count(0, at_most=4500, weight=-1)])
    assert not found.exact
    assert np.abs(found.probabilities - wanted.probabilities).mean() < 0.01
    assert found.probabilities[0] == pytest.approx(wanted.probabilities[0], abs=0.05)
