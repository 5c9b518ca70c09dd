"""`SpanScores`: a clue that scores whole spans, as a span model does."""

import functools
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_array, as_flag, as_int, as_integers
from ..errors import InputError
from ..text.spans import span_labels
from .kinds import Clue, own_copy
from .names import Names, as_label, in_order

SpansLike: TypeAlias = ArrayLike | Iterable[Sequence[int | str]]


class Candidates(NamedTuple):
    """Spans and their scores. The core checks the values."""

    spans: Array  # (m, 3) of int64, with type 0 where the type is a name
    scores: Array  # (m,)
    rows: list[tuple[Any, ...]] | None  # the spans as given, unless that was an array of numbers

    def numbered(self, types: Sequence[str]) -> Array:
        """`spans`, with each name replaced by its index in `types`."""
        if self.rows is None:
            return self.spans
        index = {name: number for number, name in enumerate(types)}
        kinds = [index.get(kind) if isinstance(kind, str) else kind for _, _, kind in self.rows]
        if None in kinds:
            row = kinds.index(None)
            known = f"the types are {reprlib.repr(list(types))}" if types else "no type has a name"
            raise InputError(f"{_place(row)} has unknown type {self.rows[row][2]!r}; {known}")
        return np.column_stack([self.spans[:, :2], np.array(kinds, np.int64)])


def as_candidates(spans: SpansLike, scores: ArrayLike) -> Candidates:
    weights = as_array(scores, "scores")
    if weights.ndim != 1:
        raise InputError(f"scores has shape {weights.shape}; give a flat list, one score a span")
    of_text = isinstance(spans, np.ndarray) and spans.dtype.kind in "OU"
    if hasattr(spans, "ndim") and not of_text:
        array = as_integers(spans, "spans")
        if array.shape[1:] != (3,) and array.shape != (0,):
            raise InputError(f"spans has shape {array.shape}; give rows of (start, stop, type)")
        return Candidates(array.astype(np.int64, copy=False).reshape(-1, 3), weights, None)
    rows = [_as_row(row, at) for at, row in enumerate(in_order(spans, "spans"))]
    numbers = [(start, stop, 0 if isinstance(kind, str) else kind) for start, stop, kind in rows]
    return Candidates(np.array(numbers, np.int64).reshape(-1, 3), weights, rows)


def _place(row: int) -> str:
    return f"spans[{row}] (row {row})"


def _as_row(row: Any, at: int) -> tuple[int, int, int | str]:
    try:
        start, stop, kind = row
    except (TypeError, ValueError):
        raise InputError(f"{_place(at)} is {reprlib.repr(row)}, not (start, stop, type)") from None
    try:
        return as_int(start, "its start"), as_int(stop, "its stop"), as_label(kind, "its type")
    except InputError as error:
        raise InputError(f"{_place(at)}: {error}") from None


class SpanScores(Clue):
    """Adds `scores[k]` if the labeling holds exactly the span `spans[k]`: (start, stop, type).

    A type is a name, or an index among the types in the labels' order. Spans are read from the
    label names as CoNLL does; where those are plain classes, a run of one class is a span. With
    `only=True`, every other span is banned.
    """

    _fields = ("spans", "scores", "only")
    spans: Array | tuple[tuple[Any, ...], ...]
    scores: Array
    only: bool
    _candidates: Candidates
    _last: tuple[Names, tuple[_core.PlacedClue, ...]] | None = None

    def __init__(self, spans: SpansLike, scores: ArrayLike, only: bool = False) -> None:
        given = as_candidates(spans, scores)
        own = Candidates(own_copy(given.spans, np.int64), own_copy(given.scores), given.rows)
        _core.check_spans(own.spans, own.scores)
        self._keep(
            spans=own.spans if own.rows is None else tuple(own.rows),
            scores=own.scores,
            only=as_flag(only, "SpanScores only"),
            _candidates=own,
        )

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        if names is None:
            raise InputError("SpanScores reads the label names; pass Clues([...], labels=[...])")
        last = self._last
        if last is None or last[0] != names:
            spans = self._candidates.numbered(span_labels(names).type_names)
            last = names, (_core.span_scores(spans, self.scores, _roles(names), self.only),)
            self._keep(_last=last)
        return last[1]


@functools.lru_cache(maxsize=8)
def _roles(names: tuple[str, ...]) -> Array:
    """For each label: its type or -1, whether its span may go on, and whether it continues one."""
    known = span_labels(names)
    return np.column_stack([known.types, known.joins.any(axis=1), known.joins.any(axis=0)])
