import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from gugo_engine.learn import mining
from gugo_engine.learn.mining import CRITICAL_VALUE, mine, observe
from random_squares import random_squares, rows_of


def obvious(data, offsets, conditions, least_support):
    """One 2 by 2 table for each candidate, from SciPy."""
    events = [
        (features[last], tuple(labels[last - offsets[-1] + offset] for offset in offsets))
        for labels, features, _ in rows_of(data)
        for last in range(offsets[-1], len(labels))
    ]
    found = {}
    for feature in [None] if conditions is None else np.flatnonzero(conditions):
        for cell in itertools.product(range(data.classes), repeat=len(offsets)):
            known = slice(1 if feature is None else 0, -1)
            seen = Counter(
                (
                    labels[0] == cell[0] if feature is None else feature in has,
                    labels[-1] == cell[-1],
                )
                for has, labels in events
                if labels[known] == cell[known]
            )
            table = np.array([[seen[a, b] for b in (True, False)] for a in (True, False)])
            if table.sum(0).all() and table.sum(1).all() and table[0].sum() >= least_support:
                test = stats.chi2_contingency(table, correction=False)
                if test.pvalue < 0.05:
                    sign = np.sign(table[0, 0] - test.expected_freq[0, 0])
                    row = (table[0, 0], sign * test.statistic, table[0, 0] / table[0].sum())
                    found[feature or 0, cell] = pytest.approx(row, rel=1e-5)
    return found


def as_dict(table, classes):
    shape = (classes,) * len(table.offsets)
    columns = (table.features, table.cells, table.counts, table.chi_squares, table.weights)
    return {
        (f, np.unravel_index(cell, shape)): tuple(r) for f, cell, *r in zip(*columns, strict=True)
    }


def test_the_critical_value_is_that_of_five_percent():
    assert stats.chi2.sf(CRITICAL_VALUE, 1) == pytest.approx(0.05)


@pytest.mark.parametrize("seed", range(4))
def test_every_kind_of_clue_agrees_with_scipy(seed, monkeypatch):
    monkeypatch.setattr(mining, "_TESTED_AT_ONCE", 8)  # Several blocks.
    data = random_squares(seed, sequences=150, classes=2 + seed % 2)
    conditions = np.arange(data.feature_count) % 2 == 0
    tables = mine(data, conditions)
    assert [t.offsets for t in tables[2:]] == [(0, 1), (0, 2), (0, 3), (0, 1, 2), (0, 1, 2, 3)]
    kinds = [(np.ones_like(conditions), 1), (None, 1), (conditions, 3), *[(None, 3)] * 4]
    for table, kind in zip(tables, kinds, strict=True):
        assert as_dict(table, data.classes) == obvious(data, table.offsets, *kind)
    assert all(map(len, tables[:3]))


def test_a_screened_clue_passed_on_the_sample_and_has_the_figures_of_all_the_data():
    data = random_squares(0, sequences=300)
    conditions = np.ones(data.feature_count, bool)
    sample = data.take(np.random.default_rng(5).permutation(300) < 30)
    runs = [mine(data, conditions, screen=np.random.default_rng(5))]
    runs += [mine(sample, conditions), mine(data, conditions)]
    for tables in zip(*runs, strict=True):
        screened, sampled, whole = (as_dict(table, data.classes) for table in tables)
        assert screened == {key: row for key, row in whole.items() if key in sampled}
    assert 0 < sum(map(len, runs[0])) < sum(map(len, runs[2]))


def test_without_the_test_all_that_was_seen_is_kept_and_common_features_get_every_label():
    data = random_squares(3, sequences=12, classes=12, features=9)
    data.labels[::7] = -1
    sets = {"low": [0, 1, 2]}
    emissions, pairs, conditioned = observe(data, sets)
    seen = Counter()
    for labels, features, _ in rows_of(data):
        for label, has in zip(labels, features, strict=True):
            columns = [label, *[12] * (label in sets["low"])] if label >= 0 else []
            seen.update(itertools.product(has, columns))
    supports = [sum(seen[feature, label] for label in range(12)) for feature in range(9)]
    assert min(supports) < 12 <= max(supports)
    expected = {
        (feature, column): (seen[feature, column], support)
        for feature, support in enumerate(supports)
        for column in range(13)
        if seen[feature, column] or support >= 12
    }
    keys = zip(emissions.features, emissions.cells, strict=True)
    assert (
        dict(zip(keys, zip(emissions.counts, emissions.supports, strict=True), strict=True))
        == expected
    )
    assert pairs.counts.sum() == len(data.placements((0, 1))) and 0 in pairs.counts
    assert len(conditioned) == 0


def test_tables_too_large_for_the_engine_are_not_mined():
    data = random_squares(0, sequences=200, classes=300)
    tables = mine(data, np.ones(data.feature_count, bool))
    assert [table.offsets for table in tables] == [(0,), (0, 1), (0, 1)]
    assert len(tables[2]) == 0
    data = random_squares(0, sequences=200, classes=9)
    assert mine(data, np.ones(data.feature_count, bool))[-1].offsets == (0, 1, 2)
