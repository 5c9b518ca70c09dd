"""`Clues`: a set of clues, compiled once and reused."""

import functools
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_array, as_int
from ..errors import InputError
from .kinds import Boundary, Clue, Emission, Transition
from .names import Names, as_names

CluesLike: TypeAlias = "Clues | Clue | Mapping[str, ArrayLike] | Array | Iterable[Any] | None"
Compiled: TypeAlias = tuple[_core.PlacedClue, ...]

_TABLES = ("emission", "transition", "start", "end")


class _Entry(NamedTuple):
    clue: Clue
    window: tuple[int, int] | None
    compiled: Compiled


class Clues:
    """Clues, and optionally the names of the labels. Immutable: `+` makes a new one.

    With `labels`, a clue may refer to a label by name, and results carry names.
    """

    __slots__ = ("_compiled", "_entries", "_names")
    _names: Names
    _entries: tuple[_Entry, ...]
    _compiled: Compiled  # a check on the number of labels if there are names, then the entries'

    def __init__(self, items: CluesLike = (), labels: Iterable[str] | None = None) -> None:
        parts = list(_flatten(items))
        names = _common_names(as_names(labels), parts)
        entries: list[_Entry] = []
        for part in parts:
            if isinstance(part, Clues):
                entries += part._entries
            else:
                entries.append(_Entry(part, None, part._compile(names)))
        self._fill(entries, names)

    def _fill(self, entries: Iterable[_Entry], names: Names) -> "Clues":
        self._names = names
        self._entries = tuple(entries)
        self._compiled = _header(names) + tuple(p for e in self._entries for p in e.compiled)
        return self

    @property
    def labels(self) -> Names:
        """The label names, or None."""
        return self._names

    @property
    def items(self) -> tuple[Clue, ...]:
        return tuple(entry.clue for entry in self._entries)

    def within(self, start: int, stop: int) -> "Clues":
        """These clues on the squares `start:stop` of a longer sequence, as if those were all of it.

        This is how the sentences of a document share one board.
        """
        start = as_int(start, "start")
        stop = as_int(stop, "stop", start)
        entries = [
            _Entry(
                clue,
                (start, stop) if window is None else (start + window[0], start + window[1]),
                tuple(placed.within(start, stop) for placed in compiled),
            )
            for clue, window, compiled in self._entries
        ]
        return object.__new__(Clues)._fill(entries, self._names)

    def chain(self) -> "Clues":
        """Only the clues on one square or two adjacent ones: what Viterbi takes."""
        entries = [e for e in self._entries if all(p.fits_chain() for p in e.compiled)]
        return object.__new__(Clues)._fill(entries, self._names)

    def __add__(self, other: CluesLike) -> "Clues":
        joined = object.__new__(Clues)
        # Each sequence adds a clue to those that it shares, so that case takes no detour.
        if isinstance(other, Clue):
            compiled = other._compile(self._names)
            joined._names = self._names
            joined._entries = (*self._entries, _Entry(other, None, compiled))
            joined._compiled = self._compiled + compiled
            return joined
        if not isinstance(other, Clues):
            other = _with_names(other, self._names)
        joined._names = _common_names(self._names, [other])
        joined._entries = self._entries + other._entries
        joined._compiled = _header(joined._names) + self._body() + other._body()
        return joined

    def __radd__(self, other: CluesLike) -> "Clues":
        return Clues([other, self])

    # Lets `array + clues` reach `__radd__`.
    __array_ufunc__ = None

    def _body(self) -> Compiled:
        return self._compiled if self._names is None else self._compiled[1:]

    def _owners(self) -> list[Clue | None]:
        """The clue behind each of `_compiled`."""
        owners: list[Clue | None] = [None] * len(_header(self._names))
        return owners + [entry.clue for entry in self._entries for _ in entry.compiled]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, ([(entry.clue, entry.window) for entry in self._entries], self._names)

    def __repr__(self) -> str:
        shown = [repr(entry.clue) for entry in self._entries[:8]] + ["..."] * (
            len(self._entries) > 8
        )
        names = "" if self._names is None else f", labels={reprlib.repr(list(self._names))}"
        return f"Clues([{', '.join(shown)}]{names})"


def as_clues(clues: CluesLike) -> Clues:
    if type(clues) is Clues:
        return clues
    return _NO_CLUES if clues is None else Clues(clues)


def label_names(items: CluesLike) -> tuple[list[Clue | Clues], Names]:
    """The items in a flat list, and the label names that they bring. Nothing is compiled."""
    parts = list(_flatten(items))
    return parts, _common_names(None, parts)


def compile_beside(shared: Clues, own: CluesLike) -> tuple[Compiled, Names]:
    """One sequence's own clues, and the label names that it has together with the shared ones."""
    names = shared._names
    if isinstance(own, list) and len(own) == 1:
        own = own[0]
    if isinstance(own, Clue):
        return own._compile(names), names
    if type(own) is Clues and (names is None or own._names == names):
        return own._compiled, own._names
    clues = _with_names(own, names)
    return clues._compiled, clues._names


def _with_names(items: CluesLike, names: Names) -> Clues:
    """As `Clues(items, names)`, but the names are not checked again."""
    return Clues([object.__new__(Clues)._fill((), names), items])


def _restore(entries: list[tuple[Clue, tuple[int, int] | None]], names: Names) -> Clues:
    parts = [
        clue if window is None else _with_names(clue, names).within(*window)
        for clue, window in entries
    ]
    return Clues(parts, names)


@functools.lru_cache(maxsize=32)
def _label_check(count: int) -> Compiled:
    return (_core.names(count),)


def _header(names: Names) -> Compiled:
    return () if names is None else _label_check(len(names))


def _common_names(names: Names, parts: Iterable[Clue | Clues]) -> Names:
    for part in parts:
        if not isinstance(part, Clues) or part._names is None:
            continue
        if names is not None and names != part._names:
            raise InputError(
                f"cannot join clues with different labels, {reprlib.repr(list(names))} and"
                f" {reprlib.repr(list(part._names))}; give both the same names in the same order"
            )
        names = part._names
    return names


def _flatten(items: Any, depth: int = 0) -> Iterator[Clue | Clues]:
    if isinstance(items, Clue | Clues):
        yield items
    elif isinstance(items, Mapping):
        yield from _from_tables(items)
    elif getattr(items, "ndim", 0) > 0:
        yield from _from_tables({"transition": items})
    elif hasattr(items, "ndim") or isinstance(items, str | bytes) or depth > 8:
        raise _not_a_clue(items)
    elif isinstance(items, Iterable):
        for item in items:
            if Clue in type(item).__mro__:  # Several times quicker than asking an abstract class.
                yield item
            else:
                yield from _flatten(item, depth + 1)
    elif items is not None:
        raise _not_a_clue(items)


def _not_a_clue(item: Any) -> InputError:
    return InputError(
        f"clues holds {reprlib.repr(item)}, which is not a clue; give clues such as"
        " Transition(table), a (labels, labels) NumPy array, or a dict of tables"
    )


def _from_tables(tables: Mapping[Any, Any]) -> Iterator[Clue]:
    for key in tables:
        if key not in _TABLES:
            raise InputError(f"clues has unknown key {key!r}; the keys are {', '.join(_TABLES)}")
    emission, transition, start, end = map(tables.get, _TABLES)
    if emission is not None:
        yield Emission(emission)
    if transition is not None:
        table = as_array(transition, "the transition table")
        if table.ndim not in (2, 3):
            raise InputError(
                f"the transition table has shape {table.shape}; it must be (labels, labels) or"
                " (fragments - 1, labels, labels). For other shapes, use Transition"
            )
        yield Transition(table, (0, 1) if table.ndim == 3 else None)
    if start is not None or end is not None:
        yield Boundary(start, end)


_NO_CLUES = Clues()
