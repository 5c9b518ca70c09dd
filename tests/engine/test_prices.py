"""Many counts, with and without links: against enumeration, and against an integer program."""

import itertools

import numpy as np
import pytest
from scipy import optimize, sparse

from gugo_engine import Clues, Count, Engine, InfeasibleError, Link, Pattern, Scheme, Transition
from oracle import BAN, Case, random_case, seeds, tables_of


def counted_case(seed, grid=None):
    """Enough counts that prices are tried first, and factors of two squares."""
    case = random_case(seed, ["transition", "link", "pin", "scheme"], grid=grid, adjacent=True)
    rng = np.random.default_rng(seed)
    n, width = case.scores.shape
    pairs = [pair for pair in rng.integers(0, n, (4, 2)) if pair[0] != pair[1]]
    table = np.where(rng.random((width, width)) < 0.1, BAN, rng.integers(-4, 5, (width, width)) / 2)
    items = [*case.items, Link(pairs, table), Pattern([0, width - 1], 1.5, [0, 2])]
    for label in rng.integers(0, width, 6).tolist():
        least = int(rng.choice([0, 0, 1, 2]))
        labels = {label, int(rng.integers(width))} if rng.random() < 0.3 else label
        weight = BAN if rng.random() < 0.4 else -float(rng.integers(1, 9)) / 2
        most = least + int(rng.integers(0, 4))
        items.append(Count(labels, least, most, bool(rng.random() < 0.4), weight))
    return Case(case.scores, items)


def optimum_by_milp(case):
    """A Boolean for each entry of each table, tied to those of its squares. Hard counts only."""
    n, width = case.scores.shape
    cells = np.arange(n * width).reshape(n, width)
    weights = list(case.scores.ravel())
    rows = [(row, [], 1, 1) for row in cells]  # what is added, what is taken away, and the range
    for clue in case.items:
        if isinstance(clue, Count):
            rows.append((cells[:, clue.label], [], clue.at_least, clue.at_most))
            continue
        for squares, table in tables_of(clue, n, width):
            entries = len(weights) + np.arange(table.size).reshape(table.shape)
            weights += list(table.ravel())
            for (axis, square), label in itertools.product(enumerate(squares), range(width)):
                rows.append((entries.take(label, axis).ravel(), [cells[square, label]], 0, 0))
    signs = [
        (sign, row, column)
        for row, (added, taken, _, _) in enumerate(rows)
        for sign, columns in [(1, added), (-1, taken)]
        for column in columns
    ]
    values, *at = zip(*signs, strict=True)
    limits = np.array([row[2:] for row in rows]).T
    legal = np.isfinite(weights)
    found = optimize.milp(
        -np.where(legal, weights, 0),
        integrality=np.arange(len(weights)) < cells.size,
        bounds=(0, legal),
        constraints=(sparse.coo_array((values, at)), *limits),
        options={"mip_rel_gap": 0},
    )
    return -found.fun


def each_once(width):
    return [Count(label, at_most=1) for label in range(width)]


@pytest.mark.parametrize("grid", [None, 0.5])
def test_the_best_and_the_k_best_are_those_of_enumeration(grid):
    for seed in seeds(100):
        case = counted_case(seed, grid)
        if case.best == BAN:
            with pytest.raises(InfeasibleError):
                Engine().label(case.scores, case.clues, logits=True)
            continue
        result = Engine().label(case.scores, case.clues, logits=True)
        assert result.optimal, seed
        assert result.score == pytest.approx(case.best) == case.score(result.labels), seed
        found = Engine().top_k(case.scores, case.clues, k=6, logits=True)
        wanted = np.sort(case.totals[case.totals > BAN])[::-1][:6]
        assert [each.score for each in found] == pytest.approx(wanted), seed
        assert len({tuple(each.labels) for each in found}) == len(found), seed


@pytest.mark.parametrize(("n", "width"), [(60, 60), (40, 70), (100, 100)])
@pytest.mark.parametrize("grid", [1e-9, 1])
def test_each_label_once_is_an_assignment_proved_at_the_root(n, width, grid):
    rng = np.random.default_rng(n)
    scores = np.round((rng.normal(size=(n, width)) + rng.normal(size=width)) / grid) * grid
    result = Engine(0).label(scores, each_once(width), logits=True)
    assert result.optimal
    assert result.score == pytest.approx(scores[optimize.linear_sum_assignment(-scores)].sum())


def test_more_squares_than_labels_to_use_once_is_proved_infeasible():
    with pytest.raises(InfeasibleError):
        Engine(0).label(np.zeros((41, 40)), each_once(40), logits=True)


def test_limits_on_both_sides_and_within_stretches_are_met_at_the_least_cost():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2, 60, 20)) + 2 * rng.normal(size=20)
    counts = [Count(label, label % 3, label % 3 + 3) for label in range(20)]
    halves = Clues(counts).within(0, 60) + Clues(counts).within(60, 120)
    result = Engine().label(np.concatenate(scores), halves, logits=True)
    assert result.optimal
    assert result.score == pytest.approx(sum(optimum_by_milp(Case(s, counts)) for s in scores))


def test_each_label_once_with_transitions_meets_the_integer_program_at_any_scale():
    for seed in seeds(2):
        scores, table = np.random.default_rng(seed).normal(size=(2, 11, 11))
        scores[:, 0] += 20  # Viterbi then misses by so much that prices go first.
        best = optimum_by_milp(Case(scores, [Transition(table), *each_once(11)]))
        for scale, budget in itertools.product([1e-3, 1, 1e4], [0, 2, 8, None]):
            # A link, even of no weight, keeps the board off the lattice.
            clues = [scale * table, Link([(0, 5)], np.zeros((11, 11))), *each_once(11)]
            result = Engine(budget).label(scale * scores, clues, logits=True)
            assert result.score / scale - 1e-6 <= best <= result.bound / scale + 1e-6
            assert result.optimal if budget is None else result.stats.simulations <= budget


def test_forms_with_links_meet_the_integer_program():
    names = ["O"] + [f"{prefix}-{kind}" for kind in range(6) for prefix in "BI"]
    between, start, _ = Scheme("iob2").tables(names)
    kinds = (np.arange(13) + 1) // 2
    for seed in seeds(1):
        rng = np.random.default_rng(seed)
        scores = rng.gumbel(size=(30, 13)) + np.eye(30, 1) * np.maximum(start, -50)
        agree = Link(rng.permutation(30)[:12].reshape(6, 2), 1.5 * (kinds[:, None] == kinds))
        items = [Transition(between), agree, *each_once(13)[1::2]]
        result = Engine().label(scores, items, logits=True)
        assert result.optimal
        assert result.score == pytest.approx(optimum_by_milp(Case(scores, items)))


def test_fifty_labels_used_once_with_transitions_are_proved():
    scores, table = np.random.default_rng(0).normal(size=(2, 50, 50))
    result = Engine().label(scores, [0.4 * table, *each_once(50)], logits=True)
    assert result.optimal
    assert sorted(result.labels) == list(range(50))


@pytest.mark.parametrize("mask", [-1e4, -1e20, float(np.finfo(np.float32).min)])
def test_huge_penalties_leave_the_bound_true(mask):
    for seed in seeds(6):
        rng = np.random.default_rng(seed)
        scores, table = rng.normal(size=(2, 18, 18))
        scores[:, :3] += 4
        holes = (
            (rng.random((2, 18, 18)) < 0.4) & ~np.eye(18, dtype=bool) & ~np.eye(18, k=1, dtype=bool)
        )
        found = []
        for weight in (BAN, mask):
            own, between = np.where(holes, weight, [scores, table])
            counts = [Count(label, at_most=1, weight=weight) for label in range(18)]
            found.append(Engine().label(own, [between, *counts], logits=True))
        assert found[0].optimal
        assert found[1].score == pytest.approx(found[0].score)
        assert found[1].bound >= found[0].score - 1e-9


def test_a_huge_penalty_that_no_labeling_escapes_still_ends_the_search():
    scores, table = np.random.default_rng(0).normal(size=(2, 40, 40))
    scores[7] -= 1e20
    result = Engine().label(scores, [table, *each_once(40)], logits=True)
    assert sorted(result.labels) == list(range(40))
    assert result.bound >= result.score == pytest.approx(-1e20)
