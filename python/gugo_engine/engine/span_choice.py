"""`Engine.label_spans`: the best set of a span model's candidates."""

import reprlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_flag, as_int
from ..clues import Clues, CluesLike, Scheme, SpanScores
from ..clues.collection import label_names
from ..clues.names import as_names
from ..clues.span_scores import SpansLike, as_candidates
from ..errors import InputError
from ..text.spans import SCHEMES, prefix_of, span_labels
from .results import ChosenSpans, Labeling

_MOST_TYPES = (_core.MAX_LABELS - 1) // 2  # Each has two labels, beside O.


def choose_spans(
    options: _core.Options,
    spans: SpansLike,
    scores: ArrayLike,
    n: int,
    types: int | Iterable[str],
    nested: bool,
    clues: CluesLike,
) -> ChosenSpans:
    n, nested = as_int(n, "n", most=_core.MAX_SQUARES), as_flag(nested, "nested")
    names = as_names(types, "types") or () if isinstance(types, Iterable) else ()
    count = as_int(len(names) if isinstance(types, Iterable) else types, "types", most=_MOST_TYPES)
    given = as_candidates(spans, scores)
    numbered = given.numbered(names)
    if clues is None:
        rows = _core.best_spans(numbered, given.scores, n, count, nested)
        score = bound = float(given.scores[rows].sum(dtype=np.float64))
        optimal = True
    else:
        totals = _core.span_totals(numbered, given.scores, n, count, nested)
        clues, kinds = _over_labels(clues, names, count)
        outer, best = _outermost(options, numbered, totals, n, clues, kinds)
        rows = _with_insides(outer, numbered, given.scores, n, count) if nested else outer
        score, bound, optimal = best.score, best.bound, best.optimal
    if given.rows is None:
        return ChosenSpans(numbered[rows], rows.astype(np.intp), score, bound, optimal)
    listed = given.rows
    order = sorted(rows.tolist(), key=lambda row: _sort_key(*listed[row]))
    return ChosenSpans([listed[k] for k in order], np.array(order, np.intp), score, bound, optimal)


def _sort_key(start: int, stop: int, kind: int | str) -> tuple[int, int, bool, int | str]:
    return start, stop, isinstance(kind, str), kind


def _over_labels(clues: CluesLike, names: tuple[str, ...], count: int) -> tuple[Clues, Array]:
    """The clues with label names and a scheme, and each type's index among those labels' types."""
    parts, labels = label_names(clues)
    if labels is None:
        names = names or tuple(map(str, range(count)))
        labels = ("O", *(f"{prefix}-{name}" for name in names for prefix in "BI"))
    known = span_labels(labels)
    prefixes = {prefix_of(mark) for mark in known.marks if mark != "O"} or {"B", "I"}
    schemes = [
        name for name in ("iob2", "bioes", "bilou", "ioe2") if prefixes == {*SCHEMES[name].used}
    ]
    has_types = set(names) <= set(known.type_names) and count <= len(known.type_names)
    if "O" not in known.marks or not schemes or not has_types:
        raise InputError(
            f"the clues have the labels {reprlib.repr(list(labels))}; those must be O and span"
            f" labels, such as B-X and I-X, for all {count} types, or be left out"
        )
    clues = Clues(parts, labels)
    if not any(isinstance(clue, Scheme) for clue in clues.items):
        clues += Scheme(schemes[0])
    kinds = [known.type_names.index(name) for name in names] if names else range(count)
    return clues, np.array(kinds, np.int64)


def _outermost(
    options: _core.Options, spans: Array, totals: Array, n: int, clues: Clues, kinds: Array
) -> tuple[Array, Labeling]:
    """The rows of the best flat set under the clues, from left to right, and its labeling."""
    known = span_labels(clues.labels or ())
    # Of rows that are the same span only the best can be chosen, while SpanScores would add them.
    keys = (spans[:, 0] * (n + 1) + spans[:, 1]) * len(known.type_names) + kinds[spans[:, 2]]
    order = np.lexsort((-totals, keys))
    keys, first = np.unique(keys[order], return_index=True)
    rows = order[first]
    listed = np.column_stack([spans[rows, :2], kinds[spans[rows, 2]]])
    clues += SpanScores(listed, totals[rows], only=True)
    no_priors = np.broadcast_to(0.0, (n, len(known.labels)))
    best = Labeling(_core.top_k(options, no_priors, clues._compiled, True, 1)[0], clues.labels)
    found = [
        (start * (n + 1) + stop) * len(known.type_names) + known.type_names.index(kind)
        for start, stop, kind in known.spans(best.names or [])
    ]
    return rows[np.searchsorted(keys, found)], best


def _with_insides(outer: Array, spans: Array, scores: Array, n: int, types: int) -> Array:
    """The rows `outer`, with the best set inside each: narrower rows, and later ones as wide."""
    if not len(outer):
        return outer
    around = outer[np.maximum(np.searchsorted(spans[outer, 0], spans[:, 0], "right") - 1, 0)]
    within = (spans[:, 0] >= spans[around, 0]) & (spans[:, 1] <= spans[around, 1])
    narrower = (spans[:, :2] != spans[around, :2]).any(axis=1)
    inside = within & (narrower | (np.arange(len(spans)) > around))
    wanted = np.where(inside, scores, -np.inf)
    rows: Array = np.r_[outer, _core.best_spans(spans, wanted, n, types, True)]
    return rows[np.lexsort((rows, *spans[rows].T[::-1]))]
