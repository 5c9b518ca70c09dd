"""How a rule names labels: by name, by span type or by wildcard."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from ..clues.grammar.labels import listed, nearest
from ..errors import InputError
from ..text.spans import span_labels, type_of, usual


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


def _matching(name: str, labels: tuple[str, ...]) -> list[int]:
    if name in labels:
        return [labels.index(name)]
    # Only the star is special: `?` and `[` occur in real tag sets.
    wildcard = name.replace("[", "[[]").replace("?", "[?]")
    types = [type_of(label) for label in usual(labels)]
    found = [
        index
        for index, label in enumerate(labels)
        if (name and types[index] == name) or fnmatchcase(label, wildcard)
    ]
    if found:
        return found
    close = nearest(name, [*labels, *types])
    hint = "." if close is None else f"; did you mean {close!r}?"
    raise InputError(
        f"no label or span type is called {name!r}{hint} The labels are"
        f" {listed(map(repr, labels))}. To add a type, give a [[text]] rule new_type = true"
    )


def type_index(kind: str, labels: tuple[str, ...]) -> int:
    """The place of a span type, or of a plain label, among the types that `labels` mark."""
    names = span_labels(labels).type_names
    if kind not in names:
        close = nearest(kind, names)
        hint = "." if close is None else f"; did you mean {close!r}?"
        raise InputError(
            f"no span type is called {kind!r}{hint} The types are {listed(map(repr, names))}"
        )
    return names.index(kind)
