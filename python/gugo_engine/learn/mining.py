"""Finds the candidate clues: all that the training labels show, or those that pass a test.

A candidate says that a premise makes a label more, or less, likely. The premise is a feature of
the text, some earlier labels, or both. The paper's chi-square test sets each against the premise
one part shorter, so "A, B, then C" passes only if A tells something about C that B alone does not.
The weights found here are the paper's: the observed probability of the label, given the premise.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .squares import Squares
from .tables import HIGHER_ORDER_OFFSETS, LARGEST_TABLE_A_SQUARE, ClueTable, LabelSets

CRITICAL_VALUE = 3.841458820694124  # Of chi-square with one degree of freedom, at 0.05.
SCREEN_SHARE = 0.1

_TESTED_AT_ONCE = 1 << 21
_LEAST_FOR_SEVERAL = 3  # Cases of a premise with several parts; with fewer, most are chance.
_MOST_LABELS_FOR_UNSEEN_PAIRS = 512


def observe(data: Squares, sets: LabelSets) -> list[ClueTable]:
    """A chain's three tables, untested, since the test costs recall: all that was seen.

    The table of conditioned pairs is left empty. Beside all the emissions it adds no accuracy, and
    it makes labeling several times slower.
    """
    unseen = data.classes <= _MOST_LABELS_FOR_UNSEEN_PAIRS
    return [
        _emissions(data, sets),
        _test(data, (0, 1), None, 1, least_count=0 if unseen else 1),
        _test(data, (0, 1), np.zeros(data.feature_count, bool), 1),
    ]


def mine(
    data: Squares,
    conditions: NDArray[np.bool_],
    least_support: int = 1,
    screen: np.random.Generator | None = None,
) -> list[ClueTable]:
    """The clues that pass the test: a chain's three tables, then one for each far set of offsets.

    `conditions` marks the features on which a pair may be conditioned. With `screen`, a clue is
    tested on all the data only if it passes on a random tenth of the sequences.
    """
    sample = None
    if screen is not None:
        count = len(data.starts) - 1
        sample = data.take(screen.permutation(count) < max(1, round(SCREEN_SHARE * count)))
    several = max(least_support, _LEAST_FOR_SEVERAL)
    kinds = [
        ((0,), np.ones_like(conditions), least_support),
        ((0, 1), None, least_support),
        ((0, 1), conditions & (data.classes**2 <= LARGEST_TABLE_A_SQUARE), several),
        *(
            (offsets, None, several)
            for offsets, most in HIGHER_ORDER_OFFSETS.items()
            if data.classes <= most
        ),
    ]
    return [
        _test(data, *kind, among=None if sample is None else _test(sample, *kind)) for kind in kinds
    ]


def _emissions(data: Squares, sets: LabelSets) -> ClueTable:
    c, width = data.classes, data.classes + len(sets)
    known = np.flatnonzero(data.labels >= 0)
    ones = np.ones(len(known), np.int32)
    gold = sparse.csr_array((ones, (data.labels[known], known)), shape=(c, len(data.labels)))
    columns = np.eye(c, width, dtype=np.int8)
    for column, labels in enumerate(sets.values(), c):
        columns[labels, column] = 1
    by_label = (gold @ data.has).T.tocsr()
    supports = by_label.sum(axis=1)
    # A feature with as many cases as there are labels gets a clue for each, since never being seen
    # with one is then evidence.
    # So does one that only recased text has, since its labels are not counted.
    recased = data.features.recased
    cases = np.bincount(recased[recased >= 0], minlength=data.feature_count)
    common = sparse.csr_array((np.maximum(supports, cases) >= c)[:, None].astype(np.int32))
    # Twice each count, and one more in a common feature's row so that its zeros are stored.
    doubled = 2 * by_label @ sparse.csr_array(columns)
    doubled = (doubled + common @ sparse.csr_array(np.ones((1, width), np.int32))).tocsr()
    doubled.sort_indices()
    features = np.repeat(np.arange(data.feature_count), np.diff(doubled.indptr))
    counts, cells = doubled.data // 2, doubled.indices
    background = np.bincount(data.labels[known], minlength=c) @ columns
    statistic = chi_square(counts, supports[features], background[cells], len(known))
    return _table((0,), True, features, cells, counts, supports[features], statistic)


def _test(
    data: Squares,
    offsets: tuple[int, ...],
    conditions: NDArray[np.bool_] | None,
    least_support: int,
    among: ClueTable | None = None,
    least_count: int | None = None,
) -> ClueTable:
    """The candidates that pass the test or, if it is given, that were seen `least_count` times.

    A candidate's key is feature * C ** m + cell, so key // C is its premise.
    """
    c, size = data.classes, data.classes ** len(offsets)
    placements = data.placements(offsets)
    events = data.cells(placements)
    background = np.bincount(events, minlength=size).reshape(-1, c)
    if conditions is None:
        background = background.reshape(c, -1, c).sum(axis=0)
    elif conditions.any():
        fired = data.has[placements[:, -1]].tocoo()
        chosen = conditions[fired.col]
        events = fired.col[chosen].astype(np.int64) * size + events[fired.row[chosen]]
    else:
        events = events[:0]
    screened = None if among is None else among.features.astype(np.int64) * size + among.cells
    if screened is not None:
        events = events[np.isin(events // c, screened // c)]
    keys, counts = np.unique(events, return_counts=True)
    premises, rows = np.unique(keys // c, return_inverse=True)
    observed = sparse.csr_array((counts, (rows, keys % c)), shape=(len(premises), c))

    found = []
    step = max(1, _TESTED_AT_ONCE // c)
    for first in range(0, max(1, len(premises)), step):
        block, ids = observed[first : first + step].toarray(), premises[first : first + step]
        supports, shorter = block.sum(axis=1), background[ids % len(background)]
        statistic = chi_square(block, supports[:, None], shorter, shorter.sum(axis=1)[:, None])
        passed = np.abs(statistic) > CRITICAL_VALUE if least_count is None else block >= least_count
        passed &= (supports >= least_support)[:, None]
        row, label = np.nonzero(passed)
        found.append((ids[row] * c + label, block[passed], supports[row], statistic[passed]))
    keys, *figures = map(np.concatenate, zip(*found, strict=True))
    table = _table(offsets, conditions is not None, keys // size, keys % size, *figures)
    return table if screened is None else table.select(np.isin(keys, screened))


def _table(offsets: tuple[int, ...], conditioned: bool, *columns: NDArray[Any]) -> ClueTable:
    """From the features, cells, counts, supports and statistics."""
    features, cells, counts, supports = (column.astype(np.int32) for column in columns[:4])
    statistics, shares = (
        columns[4].astype(np.float32),
        (counts / supports.clip(1)).astype(np.float32),
    )
    return ClueTable(offsets, conditioned, features, cells, counts, supports, statistics, shares)


def chi_square(count: Any, support: Any, background: Any, total: Any) -> NDArray[np.float64]:
    """Pearson's statistic of premise against label, signed. The arguments broadcast.

    The label came `count` times in the premise's `support`, and `background` times in the `total`
    of the shorter premise.
    """
    support, total = np.asarray(support, np.float64), np.asarray(total, np.float64)
    excess = total * count - support * background
    margins = support * (total - support) * background * (total - background)
    statistic: NDArray[np.float64] = total * excess * np.abs(excess) / np.maximum(margins, 1)
    return statistic
