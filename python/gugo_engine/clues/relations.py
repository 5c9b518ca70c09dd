"""Penalties on how the spans of a sequence stand to each other: repeats, order and absence."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_array
from .automata import own_indices
from .kinds import CompiledClue, own_copy

_KINDS: tuple[Literal["before", "follows", "without"], ...] = ("before", "follows", "without")


class Fired(NamedTuple):
    """An entry of one of the three tables that a labeling pays.

    `squares` are those of its one or two spans, or all of them if it has none.
    """

    kind: Literal["before", "follows", "without"]
    first: int
    second: int
    squares: tuple[int, ...]
    weight: float


class SpanRelations(CompiledClue):
    """Weights, each 0 or less, on the spans of T types over C labels.

    `types` (C,) is each label's type, or -1 outside. `joins` (C, C) says whether the second label
    continues the first's span. A span opens wherever a label has a type and does not join the one
    before. An opening of type `b` adds `before[a, b]` (T, T) for each distinct type `a` opened
    earlier, and `follows[a, b]` (T + 1, T + 1) for the last span's type `a`; index T there is the
    start as a row, and the end as a column. The end adds `without[a, b]` (T + 1, T) for each `a`
    that is present and `b` that is absent; row T always applies.
    """

    _fields = ("types", "joins", "before", "follows", "without")
    types: Array
    joins: Array
    before: Array
    follows: Array
    without: Array

    def __init__(
        self,
        types: ArrayLike,
        joins: ArrayLike,
        before: ArrayLike,
        follows: ArrayLike,
        without: ArrayLike,
    ) -> None:
        self._keep(
            types=own_indices(types, "SpanRelations types", flat=True),
            joins=own_copy(as_array(joins, "SpanRelations joins"), np.bool_),
            before=own_copy(as_array(before, "SpanRelations before")),
            follows=own_copy(as_array(follows, "SpanRelations follows")),
            without=own_copy(as_array(without, "SpanRelations without")),
        )
        compiled = _core.relations(self.types, self.joins, self.before, self.follows, self.without)
        self._keep(_compiled=(compiled,))

    def fired(self, labels: ArrayLike) -> list[Fired]:
        """What these labels pay, in the order of this clue's terms in `explain`."""
        found = self._compiled[0].fired(own_indices(labels, "labels", flat=True).tolist())
        return [Fired(_KINDS[relation[0]], *relation[1:]) for relation in found]
