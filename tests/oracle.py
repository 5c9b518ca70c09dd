"""Random small boards with every kind of clue, and their answers by enumeration.

Nothing here calls the engine: clues are read through their public attributes.
"""

import itertools
import math
import os
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gugo_engine import (
    Boundary,
    Clues,
    Count,
    Emission,
    Link,
    Pattern,
    Pin,
    Scheme,
    SpanScores,
    Transition,
)
from gugo_engine.clues.automata import Automaton, LayeredAutomaton
from gugo_engine.clues.relations import SpanRelations

BAN = -math.inf
NAMES = ["O", "B-X", "I-X", "B-Y", "I-Y"]


MIXES = {
    "any": {},
    "chains": {"kinds": ["emission", "boundary", "pin", "scheme", "transition"], "adjacent": True},
    "counts": {"kinds": ["transition", "scheme", "count", "count"], "adjacent": True},
    "wide": {"kinds": ["link", "link", "transition", "pattern", "patterns", "count"]},
    "automata": {"kinds": ["transition", "automaton", "layered", "relations", "count", "link"]},
}


def seeds(count):
    """The slow checks try many more boards."""
    return range(count * (30 if os.environ.get("HYPOTHESIS_PROFILE") == "slow" else 1))


def members(labels):
    return list(labels) if isinstance(labels, tuple) else [labels]


def _starts(clue, offsets, n):
    return [p for p in range(n - offsets[-1]) if clue.at is None or p in clue.at]


def _only(allowed, width, weight, other):
    row = np.full(width, other, dtype=float)
    row[members(allowed)] = weight
    return row


def tables_of(clue, n, width):
    """The clue as a list of (squares, table over their labels). Not for one that has a state."""
    if isinstance(clue, Emission):
        return [((i,), clue.table[i]) for i in range(n)]
    if isinstance(clue, Boundary):
        return [((i,), row) for i, row in [(0, clue.start), (n - 1, clue.end)] if row is not None]
    if isinstance(clue, Pin):
        return [((i,), _only(labels, width, 0, BAN)) for i, labels in clue.allowed.items()]
    if isinstance(clue, Link):
        weights = [1.0] * len(clue.pairs) if clue.weights is None else clue.weights
        return [
            (tuple(p), w * clue.table) for p, w in zip(clue.pairs.tolist(), weights, strict=True)
        ]
    if isinstance(clue, Scheme):
        names = NAMES[:width]
        inside = [name[0] == "I" for name in names]
        between = [[BAN if b[0] == "I" and a[2:] != b[2:] else 0 for b in names] for a in names]
        start = [((0,), np.where(inside, BAN, 0))]
        return start + [((i, i + 1), np.array(between)) for i in range(n - 1)]
    if isinstance(clue, Pattern):
        table = np.zeros((width,) * len(clue.labels))
        table[np.ix_(*map(members, clue.labels))] = clue.weight
    else:
        table = clue.table
    offsets = clue.offsets or range(table.ndim)
    return [
        (tuple(p + o for o in offsets), table[p] if table.ndim > len(offsets) else table)
        for p in _starts(clue, offsets, n)
    ]


def count_value(clue, labelings):
    counted = np.isin(labelings, members(clue.label))
    if clue.runs:
        counted[:, 1:] &= ~counted[:, :-1].copy()
    total = counted.sum(axis=1)
    miss = np.maximum(clue.at_least - total, 0)
    if clue.at_most is not None:
        miss += np.maximum(total - clue.at_most, 0)
    return np.where(miss > 0, clue.weight * np.maximum(miss, 1), 0)


def automaton_value(clue, labelings):
    weights = np.zeros(clue.next.shape) if clue.weights is None else clue.weights
    weights = np.where(clue.next < 0, BAN, weights)
    totals, states = np.zeros(len(labelings)), np.zeros(len(labelings), int)
    for i, labels in enumerate(labelings.T):
        layered = isinstance(clue, LayeredAutomaton)
        arcs = (clue.layer_of[i], states, clue.classes[labels]) if layered else (states, labels)
        totals += weights[arcs]
        states = clue.next[arcs]
    return totals if clue.final is None else totals + clue.final[states]


def relations_value(clue, labelings):
    edge = len(clue.before)
    totals, last = np.zeros(len(labelings)), np.full(len(labelings), edge)
    seen = np.zeros((len(labelings), edge), bool)
    for i, labels in enumerate(labelings.T):
        types = clue.types[labels]
        opens = (types >= 0) & ~(clue.joins[labelings[:, i - 1], labels] & (i > 0))
        paid = np.where(seen, clue.before.T[types], 0).sum(axis=1) + clue.follows[last, types]
        totals += np.where(opens, paid, 0)
        last = np.where(opens, types, last)
        seen[opens, types[opens]] = True
    present = np.c_[seen, np.ones(len(seen), bool)]
    missing = np.where(present[:, :, None] & ~seen[:, None, :], clue.without, 0)
    return totals + clue.follows[last, edge] + missing.sum(axis=(1, 2))


def span_scores_value(clue, labelings):
    """Over `NAMES`, in which each even label but 0 continues a span."""
    n = labelings.shape[1]
    types = (labelings + 1) // 2 - 1
    joined = np.zeros((len(labelings), n + 1), bool)
    joined[:, 1:n] = (types[:, 1:] == types[:, :-1]) & (labelings[:, 1:] % 2 == 0)
    totals, listed = np.zeros(len(labelings)), np.zeros(labelings.shape, bool)
    for (start, stop, kind), weight in zip(clue.spans, clue.scores, strict=True):
        whole = joined[:, start + 1 : stop].all(axis=1) & ~joined[:, start] & ~joined[:, stop]
        held = whole & (types[:, start] == kind)
        totals[held] += weight
        listed[held, start:stop] = True
    return np.where(clue.only & ((types >= 0) & ~listed).any(axis=1), BAN, totals)


STATEFUL = {
    SpanScores: span_scores_value,
    Count: count_value,
    Automaton: automaton_value,
    LayeredAutomaton: automaton_value,
    SpanRelations: relations_value,
}


@dataclass
class Case:
    scores: np.ndarray
    items: list
    windows: dict = field(default_factory=dict)  # (start, stop) by item, if it is placed `within`

    @cached_property
    def clues(self):
        names = NAMES[: self.scores.shape[1]]
        placed = [
            Clues(clue, names).within(*self.windows[k]) if k in self.windows else clue
            for k, clue in enumerate(self.items)
        ]
        return Clues(placed, labels=names)

    def score_all(self, labelings):
        n, width = self.scores.shape
        totals = self.scores[np.arange(n), labelings].sum(axis=1)
        for k, clue in enumerate(self.items):
            seen = labelings[:, slice(*self.windows.get(k, (0, n)))]
            if type(clue) in STATEFUL:
                totals += STATEFUL[type(clue)](clue, seen)
                continue
            for squares, table in tables_of(clue, seen.shape[1], width):
                totals += table[tuple(seen[:, i] for i in squares)]
        return totals

    def score(self, labels):
        return self.score_all(np.array([labels]))[0]

    @cached_property
    def labelings(self):
        n, width = self.scores.shape
        return np.array(list(itertools.product(range(width), repeat=n)))

    @cached_property
    def totals(self):
        return self.score_all(self.labelings)

    @property
    def best(self):
        return self.totals.max()

    def by_square(self, values, reduce):
        n, width = self.scores.shape
        grid = values.reshape((width,) * n)
        return np.array([reduce(np.moveaxis(grid, i, 0).reshape(width, -1), 1) for i in range(n)])

    def marginals(self):
        mass = np.exp(self.totals - self.best)
        return self.by_square(mass / mass.sum(), np.sum)


KINDS = ["emission", "boundary", "pin", "scheme", "transition", "pattern", "link", "count"]


def random_case(seed, kinds=KINDS, most=3000, grid=None, adjacent=False, sentences=False):
    """A board with at most `most` labelings.

    With `grid`, weights are multiples of it, so that sums are exact and ties are common.
    With `adjacent`, no clue reaches past a neighbour.
    With `sentences`, it is a document: each clue but a link is on one part, or a few on two.
    """
    rng = np.random.default_rng(seed)
    width = int(rng.choice([1, 2, 3, 4, 5], p=[0.02, 0.3, 0.33, 0.2, 0.15]))
    longest = int(math.log(most) / math.log(max(width, 2)))
    n = int(rng.integers(1, longest + 1)) if rng.random() < 0.2 else longest
    bans = rng.choice([0, 0.05, 0.2])
    spread = rng.choice([0.3, 1, 4])

    def weights(*shape, scale=1.0, bans=bans):
        values = rng.normal(0, scale, shape)
        values = values if grid is None else np.round(values / grid) * grid
        return np.where(rng.random(shape) < bans, BAN, values)

    def some_labels():
        chosen = rng.choice(width, rng.integers(1, max(width, 2)), replace=False).tolist()
        return chosen[0] if len(chosen) == 1 else set(chosen)

    def placing(most_arity, n):
        arity = int(rng.integers(1, 3 if adjacent else most_arity + 1))
        steps = rng.integers(1, 2 if adjacent else 3, arity - 1)
        at = rng.integers(0, n, n // 2 + 1).tolist() if rng.random() < 0.3 else None
        return [0, *np.cumsum(steps).tolist()], at

    def penalties(*shape):
        return np.where(rng.random(shape) < 0.4, 0, -np.abs(weights(*shape, bans=bans / 2)))

    def automaton(*layers, columns):
        states = int(rng.integers(1, 5))
        shape = (*layers, states, columns)
        arcs = rng.integers(0, states, shape)
        if rng.random() < 0.5:  # as in a rule, most labels leave the state alone
            arcs = np.where(rng.random(columns) < 0.6, np.arange(states)[:, None], arcs)
        arcs[rng.random(shape) < bans] = -1
        draw = weights if rng.random() < 0.5 else penalties
        return arcs, draw(*shape) if rng.random() < 0.6 else None, draw(states)

    def relations():
        count = int(rng.choice([1, 2, 3, 70], p=[0.1, 0.4, 0.45, 0.05]))
        types = np.maximum(count - 1 - rng.integers(0, 4, width), -1)
        joins = (types[:, None] == types) & (rng.random((width, width)) < 0.6)
        shapes = [(count, count), (count + 1, count + 1), (count + 1, count)]
        tables = [penalties(*shape) if rng.random() < 0.8 else np.zeros(shape) for shape in shapes]
        tables[2][:, :-3] = 0  # no label has these types
        return SpanRelations(types, joins, *tables)

    def span_scores(n):
        every = itertools.product(itertools.combinations(range(n + 1), 2), range(width // 2))
        spans = np.array([(*extent, kind) for extent, kind in every], int).reshape(-1, 3)
        # Drawn with replacement, so that some spans are listed twice.
        spans = rng.choice(spans, int(len(spans) * rng.choice([0.1, 0.5, 2])))
        draw = weights if rng.random() < 0.7 else penalties
        return SpanScores(spans, 2 * draw(len(spans)), only=bool(rng.random() < 0.4))

    def make(kind, n):
        if kind == "spans":
            return span_scores(n)
        if kind == "automaton":
            return Automaton(*automaton(columns=width))
        if kind == "layered":
            classes, layer_of = rng.integers(0, 3, width), rng.integers(0, 2, n)
            return LayeredAutomaton(*automaton(2, columns=3), classes, layer_of)
        if kind == "relations":
            return relations()
        if kind == "emission":
            return Emission(weights(n, width, bans=bans / 3))
        if kind == "boundary":
            return Boundary(weights(width), weights(width) if rng.random() < 0.5 else None)
        if kind == "pin":
            return Pin({int(rng.integers(n)): some_labels()})
        if kind == "scheme":
            return Scheme("iob2")
        if kind == "transition":
            offsets, at = placing(3, n)
            layers = [max(n - offsets[-1], 0)] if at is None and rng.random() < 0.3 else []
            return Transition(weights(*layers, *[width] * len(offsets)), offsets, at)
        if kind == "patterns":
            return [Pattern([some_labels() for _ in range(3)], float(weights())) for _ in range(5)]
        if kind == "pattern":
            offsets, at = placing(4, n)
            weight = float(weights(scale=2, bans=2 * bans))
            return Pattern([some_labels() for _ in offsets], weight, offsets, at)
        if kind == "link":
            pairs = rng.integers(0, n, (rng.integers(0, 3 * n), 2))
            apart = np.abs(pairs[:, 0] - pairs[:, 1])
            pairs = pairs[apart == 1 if adjacent else apart > 0]
            scales = rng.integers(1, 5, len(pairs)) / 2 if rng.random() < 0.5 else None
            return Link(pairs, weights(width, width, bans=bans / 2), scales)
        least = int(rng.choice([0, 0, 1, 2, 3]))
        at_most = None if least and rng.random() < 0.4 else least + int(rng.integers(0, 3))
        weight = BAN if rng.random() < 0.5 else -float(rng.integers(0, 9)) / 2
        return Count(some_labels(), least, at_most, bool(rng.random() < 0.5), weight)

    cuts = sorted({0, n, *rng.integers(0, n, 2).tolist()}) if sentences else [0, n]
    items, windows = [], {}
    for kind in rng.choice(kinds, rng.integers(1, 7) + 3 * sentences):
        start, stop = 0, n
        if sentences and kind != "link":
            part = int(rng.integers(len(cuts) - 1))
            start, stop = cuts[part], cuts[min(part + 1 + (rng.random() < 0.2), len(cuts) - 1)]
        made = make(kind, stop - start)
        for clue in made if isinstance(made, list) else [made]:
            if stop - start < n:
                windows[len(items)] = start, stop
            items.append(clue)
    return Case(weights(n, width, scale=spread, bans=bans / 4), items, windows)


def frustrated_case(seed, n=40, width=5, links=70):
    """Random links that no labeling can all please: the tree has to work on these."""
    rng = np.random.default_rng(seed)
    pairs = [rng.choice(n, 2, replace=False) for _ in range(links)]
    tables = rng.normal(0, 0.8, (2, width, width)) - 1.5 * np.eye(width)
    return Case(rng.normal(0, 0.5, (n, width)), [Transition(tables[0]), Link(pairs, tables[1])])
