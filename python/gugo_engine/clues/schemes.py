"""The bans that keep spans well formed."""

import functools
import reprlib
from collections.abc import Iterable

import numpy as np

from .. import _core
from ..arrays import Array
from ..errors import InputError
from .kinds import Clue
from .names import Names, as_names

# For each scheme: its prefixes; those that must follow a label of the same type whose prefix is
# B or I; and those that must be followed by such a label.
_SCHEMES = {
    "iob1": ("BI", "B", ""),
    "iob2": ("BI", "I", ""),
    "bio": ("BI", "I", ""),
    "bioes": ("BIES", "IE", "BI"),
    "bilou": ("BILU", "IL", "BI"),
}


class Scheme(Clue):
    """Bans malformed spans, at both ends too: "iob1", "iob2" (or "bio"), "bioes" or "bilou".

    It reads the label names, which are `O` or a prefix and a type, such as `B-PER`.
    """

    _fields = ("name",)
    name: str

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or name.lower() not in _SCHEMES:
            raise InputError(f"unknown scheme {reprlib.repr(name)}; use {', '.join(_SCHEMES)}")
        self._keep(name=name.lower())

    def tables(self, labels: Iterable[str]) -> tuple[Array, Array, Array]:
        """The bans as 0 and -inf: between neighbours (C, C), at the start (C,), at the end (C,)."""
        names = as_names(labels) or ()
        prefixes, continuing, unfinished = _SCHEMES[self.name]
        parts = [name.partition("-") for name in names]
        for name, (prefix, _, _) in zip(names, parts, strict=True):
            if name != "O" and prefix not in list(prefixes):
                forms = ", ".join(f"{prefix}-TYPE" for prefix in prefixes)
                raise InputError(
                    f"the label {name!r} does not fit Scheme({self.name!r}), whose labels are O,"
                    f" {forms}; rename it, or choose another scheme"
                )

        def having(wanted: str) -> Array:
            return np.array([prefix in wanted for prefix, _, _ in parts], dtype=bool)

        types = np.unique([kind for _, _, kind in parts], return_inverse=True)[1]
        joined = having("BI")[:, None] & having(continuing) & (types[:, None] == types)
        banned = (having(unfinished)[:, None] | having(continuing)) & ~joined
        between, start, end = (
            np.where(bans, -np.inf, 0.0)
            for bans in (banned, having(continuing), having(unfinished))
        )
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
