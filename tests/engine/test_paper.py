"""The paper's search against its plain Python twin, and the meaning of each switch."""

import itertools
import math

import numpy as np
import pytest

from gugo_engine import Engine
from oracle import BAN, frustrated_case, random_case, seeds
from plain_paper import PlainPaper

SETTINGS = [
    {},
    {"order": "left_to_right"},
    {"order": "right_to_left", "max_depth": 2},
    {"neighborhood": "sequence", "tau": 0.1},
    {"neighbors_only": False, "exploration": 0.3, "max_depth": 1},
    {"reuse_tree": False, "max_depth": None},
    {"single_candidate": False, "max_depth": 2},
    {"single_candidate": False, "neighbors_only": False, "memoize": False, "max_depth": None},
]


def play(engine, case):
    return engine.label(case.scores, case.clues, logits=True)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_it_makes_the_same_moves_as_the_plain_version(settings):
    compared = 0
    for seed in seeds(14):
        # On a grid of weights, sums are exact in any order.
        case = random_case(seed, most=250, grid=0.25)
        if case.best == BAN:
            continue
        legal = case.labelings[case.totals > BAN]

        def has_legal_end(pieces, legal=legal):
            return (legal[:, list(pieces)] == list(pieces.values())).all(axis=1).any()

        budgets = [3, 15, 60] if settings.get("single_candidate", True) else [1, 3, 12]
        engine = Engine.paper(budgets[seed % 3], seed=seed, **settings)
        moves = PlainPaper(case.scores, case.items, engine, has_legal_end).run()
        result = play(engine, case)
        assert [(square, result.labels[square]) for square in result.order] == list(moves.items())
        compared += 1
    assert compared >= 8


def test_the_cache_changes_nothing_but_the_work():
    hits = 0
    for seed in seeds(60):
        case = random_case(seed)
        if case.best == BAN:
            continue
        cached, plain = (play(Engine.paper(50, memoize=on), case) for on in (True, False))
        assert cached.labels.tolist() == plain.labels.tolist()
        assert cached.order.tolist() == plain.order.tolist()
        assert cached.stats.evaluations + cached.stats.cache_hits == plain.stats.evaluations
        assert plain.stats.cache_hits == 0
        hits += cached.stats.cache_hits
    assert hits > 0


def test_figure_7s_order_of_play_is_legal_on_the_grid_only():
    figure = [4, 0, 1, 2, 3]
    sure = np.empty(5)
    sure[figure] = [0.99, 0.9, 0.8, 0.7, 0.6]
    priors = np.c_[sure, 1 - sure]
    assert Engine.paper().label(priors).order.tolist() == figure
    assert Engine.paper(neighborhood="sequence").label(priors).order.tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(("order", "step"), [("left_to_right", 1), ("right_to_left", -1)])
def test_the_directed_orders_go_one_way(order, step):
    result = play(Engine.paper(10, order=order), frustrated_case(0, n=9, links=5))
    assert result.order.tolist() == list(range(9))[::step]


def test_each_move_is_beside_an_earlier_one():
    order = play(Engine.paper(10), frustrated_case(0, n=30)).order
    places = np.c_[np.divmod(order, 6)]
    for count in range(1, 30):
        assert np.abs(places[:count] - places[count]).max(axis=1).min() == 1


def test_stats_count_what_was_done():
    case = frustrated_case(0, n=8, width=2, links=5)
    kept, dropped = (play(Engine.paper(100, reuse_tree=on), case) for on in (True, False))
    assert kept.stats.simulations == dropped.stats.simulations == 800
    assert kept.stats.reused_nodes > 0 == dropped.stats.reused_nodes
    assert (kept.bound, kept.optimal) == (math.inf, False)


def test_vanilla_is_paper_with_the_speed_ups_off():
    assert repr(Engine.vanilla(7)) == repr(Engine.paper(7, **SETTINGS[-1]))
    assert "memoize=True" in repr(Engine.vanilla(memoize=True))


def test_seeds_give_different_games():
    case = frustrated_case(0, n=12, links=10)
    orders = [play(Engine.paper(5, seed=seed), case).order.tolist() for seed in range(3)]
    assert all(one != two for one, two in itertools.combinations(orders, 2))
