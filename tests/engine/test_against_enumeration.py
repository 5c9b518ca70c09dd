"""Every search, on random mixes of every clue kind with bans, against trying all labelings."""

import math

import numpy as np
import pytest

from gugo_engine import BudgetError, Count, Engine, InfeasibleError, Transition, explain, score
from oracle import BAN, KINDS, Case, frustrated_case, random_case, seeds

COUNTED_CHAINS = {"kinds": ["transition", "scheme", "count", "count"], "adjacent": True}
AUTOMATA = ["automaton", "automaton", "layered", "relations", "relations"]
SPANS = ["spans", "spans", "spans", "automaton", "count", "count", "transition", "scheme"]
MIXES = {
    "any": {},
    "ties": {"grid": 1.0},
    "chains": {"kinds": KINDS[:-1], "adjacent": True},
    "counts": COUNTED_CHAINS,
    "wide": {"kinds": ["link", "link", "transition", "pattern", "patterns", "count"]},
    "automata": {"kinds": ["transition", "scheme", "count", *AUTOMATA], "adjacent": True},
    "automata and links": {"kinds": ["link", "link", "transition", "pattern", "count", *AUTOMATA]},
    "sentences": {"kinds": ["transition", "count", *AUTOMATA], "adjacent": True, "sentences": True},
    "documents": {"kinds": ["link", "transition", "count", *AUTOMATA], "sentences": True},
    "spans": {"kinds": SPANS, "adjacent": True},
    "spans and links": {"kinds": ["link", "link", *SPANS], "sentences": True, "most": 700},
}
TREE = Engine()._tuned(settle=False, exact_solvers=False)
EXACT = {
    "default": Engine(),
    "tree": TREE,
    "best-first": TREE._tuned(exploration=0.0),
    "unsettled": Engine()._tuned(settle=False),
    "no elimination": Engine()._tuned(exact_solvers=False),
}
STARVED = [
    Engine(simulations=0),
    TREE._tuned(simulations=0),
    TREE._tuned(simulations=1),
    TREE._tuned(simulations=3),
    TREE._tuned(tree_bytes=10_000),
    Engine.paper(simulations=1),
    Engine.paper(simulations=20, order="right_to_left"),
    Engine.paper(simulations=20, neighborhood="sequence", tau=0.05),
    Engine.vanilla(simulations=2),
]
SAMPLER = Engine()._tuned(exact_solvers=False, exact_entries=0, block_entries=25)

each_mix = pytest.mark.parametrize("mix", MIXES.values(), ids=MIXES)


def cases(count, mix):
    """A third as many where there are automata, which have many mixes."""
    count //= 3 if "automaton" in mix.get("kinds", ()) else 1
    return [(seed, random_case(seed, **mix)) for seed in seeds(count)]


def close(value):
    return pytest.approx(value, abs=1e-7)


@each_mix
@pytest.mark.slow
def test_the_default_search_proves_the_optimum_by_every_route(mix):
    for seed, case in cases(400, mix):
        for name, engine in EXACT.items():
            if case.best == BAN:
                with pytest.raises(InfeasibleError):
                    engine.label(case.scores, case.clues, logits=True)
                continue
            result = engine.label(case.scores, case.clues, logits=True)
            assert case.score(result.labels) == close(case.best), (seed, name)
            assert result.score == close(case.best), (seed, name)
            assert result.optimal, (seed, name)


def test_the_tree_itself_proves_frustrated_boards():
    searched = 0
    for seed in seeds(60):
        case = frustrated_case(seed, n=8, width=3, links=30)
        result = TREE.label(case.scores, case.clues, logits=True)
        assert result.score == close(case.best)
        assert result.optimal
        searched += result.stats.simulations > 0
    assert searched > len(seeds(60)) / 2


@each_mix
def test_no_engine_at_any_budget_breaks_a_ban_or_claims_too_much(mix):
    for seed, case in cases(200, mix):
        for engine in STARVED:
            try:
                result = engine.label(case.scores, case.clues, logits=True)
            except InfeasibleError:
                assert case.best == BAN, (seed, engine)
                continue
            except BudgetError:
                assert mix is not MIXES["chains"] and not engine._paper, (seed, engine)
                continue
            assert math.isfinite(result.score)
            assert result.score == close(case.score(result.labels)), (seed, engine)
            assert result.bound >= case.best - 1e-7, (seed, engine)
            assert result.optimal == (result.bound - result.score <= 1e-6)
            assert sorted(result.order) == list(range(len(case.scores)))
            budget = engine._settings["simulations"]
            if budget is not None and not engine._paper:
                assert result.stats.simulations <= budget


@each_mix
@pytest.mark.slow
def test_top_k_is_the_head_of_the_sorted_list(mix):
    for seed, case in cases(200, mix):
        if case.best == BAN:
            continue
        k = [1, 2, 5, 12, 60][seed % 5]
        expected = np.sort(case.totals[case.totals > BAN])[::-1][:k]
        for name, engine in EXACT.items():
            results = engine.top_k(case.scores, case.clues, k=k, logits=True)
            labelings = np.array([result.labels for result in results])
            assert [result.score for result in results] == close(expected), (seed, name)
            assert case.score_all(labelings) == close(expected), (seed, name)
            assert len(np.unique(labelings, axis=0)) == len(results)
            assert all(result.optimal for result in results), (seed, name)


@each_mix
def test_a_starved_top_k_bounds_whatever_it_has_not_ranked_yet(mix):
    for seed, case in cases(200, mix):
        try:
            results = TREE._tuned(simulations=seed % 7).top_k(
                case.scores, case.clues, k=6, logits=True
            )
        except InfeasibleError:
            assert case.best == BAN, seed
            continue
        except BudgetError:
            assert mix is not MIXES["chains"], seed
            continue
        unranked = case.totals.copy()
        for result in results:
            assert result.bound >= unranked.max() - 1e-7, seed
            place = (case.labelings == result.labels).all(axis=1)
            assert result.score == close(unranked[place][0])
            unranked[place] = BAN


@each_mix
def test_marginals_are_exact_on_small_boards(mix):
    for seed, case in cases(200, mix):
        if case.best == BAN:
            with pytest.raises(InfeasibleError):
                Engine().marginals(case.scores, case.clues, logits=True)
            continue
        found = Engine().marginals(case.scores, case.clues, logits=True)
        assert found.exact
        assert found.probabilities == close(case.marginals()), seed


@pytest.mark.parametrize("mix", ["any", "counts", "wide"])
@pytest.mark.slow
def test_the_sampler_is_close_when_forced(mix):
    estimated = 0
    for seed, case in cases(25, {**MIXES[mix], "most": 300}):
        if case.best == BAN:
            continue
        found = SAMPLER.marginals(case.scores, case.clues, logits=True)
        truth = case.marginals()
        estimated += not found.exact
        assert found.probabilities == pytest.approx(truth, abs=0.05), seed
        assert not found.probabilities[truth == 0].any()
    assert estimated >= 8


@pytest.mark.parametrize("seed", [409, 545], ids=["a tally in a window", "one long run"])
@pytest.mark.slow
def test_the_sampler_is_true_to_boards_that_counts_tie_down(seed):
    case = random_case(seed, **COUNTED_CHAINS, most=300)
    found = SAMPLER.marginals(case.scores, case.clues, logits=True)
    assert not found.exact
    assert found.probabilities == pytest.approx(case.marginals(), abs=0.03)


def test_thinned_states_of_counts_are_close_and_say_that_they_are_not_exact():
    rng = np.random.default_rng(0)
    errors = {1000: [], 50: []}
    for _ in seeds(5):
        once = [Count(label, at_most=1, runs=True) for label in range(5)]
        case = Case(rng.normal(0, 2, (7, 5)), [Transition(rng.normal(size=(5, 5))), *once])
        for width, seen in errors.items():
            engine = Engine()._tuned(exact_entries=0, lattice_width=width)
            found = engine.marginals(case.scores, case.clues, logits=True)
            assert found.exact == (width == 1000)
            seen.append(np.abs(found.probabilities - case.marginals()).max())
    assert max(errors[1000]) < 1e-9
    # So few states are one noisy draw, which misses on a rare board.
    assert np.mean(np.array(errors[50]) < 0.05) >= 0.99
    assert np.median(errors[50]) < 0.005


@each_mix
def test_order_goes_from_the_widest_max_marginal_margin_to_the_narrowest(mix):
    for seed, case in cases(100, mix):
        if case.best == BAN:
            continue
        result = Engine().label(case.scores, case.clues, logits=True)
        maxima = case.by_square(case.totals, np.max)
        maxima[np.arange(len(maxima)), result.labels] = BAN
        margins = np.minimum(case.best - maxima.max(axis=1), 1e9)[result.order]
        assert (np.diff(margins) <= 1e-7).all(), seed


@each_mix
def test_score_and_explain_agree_with_the_definition(mix):
    for seed, case in cases(100, mix):
        for at in [0, case.totals.argmax(), seed % len(case.totals)]:
            labels = case.labelings[at]
            terms = explain(case.scores, case.clues, labels, logits=True)
            assert score(case.scores, case.clues, labels, logits=True) == close(case.totals[at])
            assert sum(term.weight for term in terms) == close(case.totals[at])
            assert all(term.clue is None or term.clue in case.items for term in terms)
