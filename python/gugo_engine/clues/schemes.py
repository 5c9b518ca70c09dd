"""The bans that keep spans well formed."""

import functools
import reprlib
from collections.abc import Iterable

import numpy as np

from .. import _core
from ..arrays import Array
from ..errors import InputError
from ..text.spans import ALIASES, SCHEMES, bans, prefix_of, scheme_name, span_labels
from .kinds import Clue
from .names import Names, as_names


class Scheme(Clue):
    """Bans malformed spans, at both ends too: "iob1", "iob2", "bioes", "bilou", "ioe1", "ioe2".

    It reads the label names, which are `O` or a prefix and a type: `B-PER`, `B_PER` or `PER-B`.
    "bio" is "iob2", "bmes" is "bioes", and "io" bans nothing.
    """

    _fields = ("name",)
    name: str

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or name.lower() not in (*SCHEMES, *ALIASES):
            raise InputError(f"unknown scheme {reprlib.repr(name)}; use {', '.join(SCHEMES)}")
        self._keep(name=name.lower())

    def tables(self, labels: Iterable[str]) -> tuple[Array, Array, Array]:
        """The bans as 0 and -inf: between neighbours (C, C), at the start (C,), at the end (C,)."""
        names = as_names(labels) or ()
        known = span_labels(names)
        marks = known.marks if known.marked else names  # A stray label stands outside, as O does.
        prefixes = list(SCHEMES[scheme_name(self.name)].used)
        for name, mark in zip(names, marks, strict=True):
            if mark != "O" and prefix_of(mark) not in prefixes:
                forms = ", ".join(f"{prefix}-TYPE" for prefix in prefixes)
                raise InputError(
                    f"the label {name!r} does not fit Scheme({self.name!r}), whose labels are O,"
                    f" {forms}; rename it, or choose another scheme"
                )
        between, start, end = (np.where(table, -np.inf, 0.0) for table in bans(marks, self.name))
        return between, start, end

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        if names is None:
            raise InputError(
                f"Scheme({self.name!r}) reads the label names; pass Clues([...], labels=[...])"
            )
        return _compiled(self.name, names)


@functools.lru_cache(maxsize=8)
def _compiled(scheme: str, names: tuple[str, ...]) -> tuple[_core.PlacedClue, ...]:
    between, start, end = Scheme(scheme).tables(names)
    return _core.transition(between, None, None), _core.boundary(start, end)
