"""The kinds of clue. Each checks and copies its arguments, and never changes afterwards."""

import functools
import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _core
from ..arrays import Array, as_array, as_flag, as_float, as_int, as_integers, as_positions
from ..errors import InputError
from .names import LabelSet, Names, as_label_set, in_order, indices


class Clue(ABC):
    """Something that adds to the score of a labeling. A weight of -inf is a ban."""

    _fields: ClassVar[tuple[str, ...]]  # the constructor's arguments, each kept as an attribute

    @abstractmethod
    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]: ...

    def _keep(self, **values: Any) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __reduce__(self) -> tuple[Any, ...]:
        values = (getattr(self, field) for field in self._fields)
        return type(self), tuple(dict(v) if isinstance(v, Mapping) else v for v in values)

    def __repr__(self) -> str:
        shown = []
        for field, value in zip(self._fields, self.__reduce__()[1], strict=True):
            if isinstance(value, np.ndarray):
                shown.append(f"{field}=<{'x'.join(map(str, value.shape))}>")
            elif value is not None:
                shown.append(f"{field}={reprlib.repr(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"


class CompiledClue(Clue):
    """A clue that names no label, and so is compiled once, when it is made."""

    _compiled: tuple[_core.PlacedClue]

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        return self._compiled


def own_copy(array: Array, dtype: DTypeLike = np.float64) -> Array:
    """A copy that cannot be written to."""
    copy = array.astype(dtype)
    copy.flags.writeable = False
    return copy


def own_weights(value: ArrayLike | None, name: str) -> Array | None:
    return None if value is None else own_copy(as_array(value, name))


class _TableClue(CompiledClue):
    _shape: tuple[int, ...]

    @property
    def table(self) -> Array:
        return self._compiled[0].table().reshape(self._shape)


class Emission(_TableClue):
    """Adds `table[i, y[i]]` for each fragment. `table` is (fragments, labels)."""

    _fields = ("table",)

    def __init__(self, table: ArrayLike) -> None:
        array = as_array(table, "Emission table")
        self._keep(_compiled=(_core.emission(array),), _shape=array.shape)


class Transition(_TableClue):
    """Adds `table[y[p + o] for o in offsets]` for each start `p` where all offsets fit.

    `table` has one axis for each offset. With `offsets` given, one more leading axis may hold a
    table for each start, or for each entry of `at`. `at` limits the starts.
    """

    _fields = ("table", "offsets", "at")
    offsets: tuple[int, ...] | None
    at: tuple[int, ...] | None

    def __init__(
        self,
        table: ArrayLike,
        offsets: Iterable[int] | None = None,
        at: Iterable[int] | None = None,
    ) -> None:
        array = as_array(table, "Transition table")
        offsets = as_positions(offsets, "Transition offsets")
        at = as_positions(at, "Transition at")
        compiled = (_core.transition(array, offsets, at),)
        self._keep(_compiled=compiled, _shape=array.shape, offsets=offsets, at=at)


class Link(_TableClue):
    """Adds `table[y[i], y[j]]` for each pair `(i, j)`, times that pair's positive weight."""

    _fields = ("pairs", "table", "weights")

    def __init__(
        self,
        pairs: ArrayLike | Iterable[tuple[int, int]],
        table: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> None:
        ends = as_integers(pairs, "Link pairs")
        if ends.shape[1:] != (2,) and ends.shape != (0,):
            raise InputError(f"Link pairs has shape {ends.shape}; give a list of (i, j) pairs")
        array = as_array(table, "Link table")
        scales = None if weights is None else as_array(weights, "Link weights")
        # A document brings its own Link, so this constructor is on the hot path.
        state = vars(self)
        state["_compiled"] = (_core.link(ends, array, scales),)
        state["_shape"] = array.shape

    @property
    def pairs(self) -> Array:
        return self._compiled[0].squares().reshape(-1, 2)

    @property
    def weights(self) -> Array | None:
        weights = self._compiled[0].weights()
        return weights if weights.size else None


class Boundary(CompiledClue):
    """Adds `start[y[0]] + end[y[-1]]`."""

    _fields = ("start", "end")
    start: Array | None
    end: Array | None

    def __init__(self, start: ArrayLike | None = None, end: ArrayLike | None = None) -> None:
        self._keep(start=own_weights(start, "Boundary start"), end=own_weights(end, "Boundary end"))
        self._keep(_compiled=(_core.boundary(self.start, self.end),))


class _NamingClue(Clue):
    """A clue that may name labels. It is compiled when the names are known, and kept."""

    _last: tuple[Names, tuple[_core.PlacedClue, ...]] | None = None

    @abstractmethod
    def _build(self, resolve: Any) -> _core.PlacedClue:
        """`resolve` turns a label or a set of labels into a list of indices."""

    def _check(self) -> None:
        """Raises now for any fault but an unknown label."""
        self._build(lambda labels: [])

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        last = self._last
        if last is None or last[0] != names:
            where = type(self).__name__
            last = names, (self._build(lambda labels: indices(labels, names, where)),)
            self._keep(_last=last)
        return last[1]


class Pattern(_NamingClue):
    """Adds `weight` wherever `labels` match: a sparse `Transition`.

    Each element of `labels` is a label or a set of labels.
    """

    _fields = ("labels", "weight", "offsets", "at")
    labels: tuple[LabelSet, ...]
    weight: float
    offsets: tuple[int, ...] | None
    at: tuple[int, ...] | None

    def __init__(
        self,
        labels: Iterable[LabelSet],
        weight: float,
        offsets: Iterable[int] | None = None,
        at: Iterable[int] | None = None,
    ) -> None:
        elements = in_order(labels, "Pattern labels")
        self._keep(
            labels=tuple(as_label_set(element, "a Pattern label") for element in elements),
            weight=as_float(weight, "Pattern weight"),
            offsets=as_positions(offsets, "Pattern offsets"),
            at=as_positions(at, "Pattern at"),
        )
        self._check()

    def _build(self, resolve: Any) -> _core.PlacedClue:
        return _core.pattern(list(map(resolve, self.labels)), self.weight, self.offsets, self.at)


class Count(Clue):
    """Adds `weight` (0 or less) for each unit by which the count of `label` misses its range.

    `label` may be a set. With `runs=True`, maximal stretches of such labels are counted.
    """

    _fields = ("label", "at_least", "at_most", "runs", "weight")
    label: int | str | tuple[int | str, ...]
    at_least: int
    at_most: int | None
    runs: bool
    weight: float

    def __init__(
        self,
        label: LabelSet,
        at_least: int = 0,
        at_most: int | None = None,
        runs: bool = False,
        weight: float = -math.inf,
    ) -> None:
        limits = (
            as_int(at_least, "Count at_least"),
            None if at_most is None else as_int(at_most, "Count at_most"),
            as_flag(runs, "Count runs"),
            as_float(weight, "Count weight"),
        )
        own = self.__dict__  # A board may have dozens, and this is twice as quick as `_keep`.
        own["label"] = as_label_set(label, "Count label")
        own["at_least"], own["at_most"], own["runs"], own["weight"] = limits
        _count((), None, *limits)  # Raises now for any fault but an unknown label.

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        return _count(self.label, names, self.at_least, self.at_most, self.runs, self.weight)


@functools.lru_cache(maxsize=1024)
def _count(
    label: int | str | tuple[int | str, ...], names: Names, *limits: Any
) -> tuple[_core.PlacedClue]:
    """The same few recur on every board."""
    return (_core.count(indices(label, names, "Count"), *limits),)


class Pin(_NamingClue):
    """Bans all but the given labels at some positions: `{position: label or set of labels}`."""

    _fields = ("allowed",)
    allowed: Mapping[int, LabelSet]

    def __init__(self, allowed: Mapping[int, LabelSet]) -> None:
        if not isinstance(allowed, Mapping):
            raise InputError(f"Pin takes {{position: label}}, not {reprlib.repr(allowed)}")
        checked = {
            as_int(position, "a Pin position"): as_label_set(labels, "a Pin label")
            for position, labels in allowed.items()
        }
        self._keep(allowed=MappingProxyType(checked))
        self._check()

    def _build(self, resolve: Any) -> _core.PlacedClue:
        return _core.pin(list(self.allowed), list(map(resolve, self.allowed.values())))
