"""How a rule names labels: by name, by span type or by wildcard."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from ..errors import InputError

OPENING = frozenset("BSU")
CONTINUING = frozenset("IEL")


def prefix_of(label: str) -> str:
    """`B` for `B-PER`; empty for a label that marks no span."""
    prefix = label.partition("-")[0]
    return prefix if prefix in OPENING | CONTINUING else ""


def type_of(label: str) -> str:
    """`PER` for `B-PER`; the whole name for a label that marks no span."""
    return label[2:] if prefix_of(label) else label


@dataclass(frozen=True)
class LabelSet:
    """Labels as a rule writes them, before any model has said which labels there are."""

    names: tuple[str, ...]
    negated: bool = False

    def __str__(self) -> str:
        names = " or ".join("any" if name == "*" else name for name in self.names)
        text = names if len(self.names) == 1 else f"({names})"
        return f"not {text}" if self.negated else text

    def among(self, labels: tuple[str, ...]) -> frozenset[int]:
        """The indices of the labels meant."""
        return _resolve(self, labels)


@lru_cache(maxsize=1024)
def _resolve(wanted: LabelSet, labels: tuple[str, ...]) -> frozenset[int]:
    found = frozenset(index for name in wanted.names for index in _matching(name, labels))
    if not wanted.negated:
        return found
    if len(found) == len(labels):
        raise InputError(f"{str(wanted)!r} leaves no label")
    return frozenset(range(len(labels))) - found


def _matching(name: str, labels: Sequence[str]) -> list[int]:
    if name in labels:
        return [labels.index(name)]
    # Only the star is special: `?` and `[` occur in real tag sets.
    wildcard = name.replace("[", "[[]").replace("?", "[?]")
    found = [
        index
        for index, label in enumerate(labels)
        if (name and type_of(label) == name) or fnmatchcase(label, wildcard)
    ]
    if found:
        return found
    known = {text.casefold(): text for label in labels for text in (label, type_of(label))}
    close = difflib.get_close_matches(name.casefold(), known, n=1)
    hint = f"; did you mean {known[close[0]]!r}?" if close else "."
    listed = ", ".join(map(repr, labels[:20])) + (", ..." if len(labels) > 20 else "")
    raise InputError(f"no label or span type is called {name!r}{hint} The labels are {listed}")
