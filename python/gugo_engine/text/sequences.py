"""The caller's sequences of fragments, checked and grouped into documents."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from ..errors import InputError

Fragments = Iterable[Sequence[str]]
Groups = Sequence[Hashable] | None


def as_sequences(fragments: Fragments) -> list[list[str]]:
    """Check the nesting: a string in a sequence's place would be labeled letter by letter."""
    expected = "a list of sequences, each a list of strings"
    sequences = [
        listed(sequence, f"fragments[{index}]", expected)
        for index, sequence in enumerate(listed(fragments, "fragments", expected))
    ]
    for index, sequence in enumerate(sequences):
        for position, text in enumerate(sequence):
            if not isinstance(text, str):
                raise InputError(f"fragments[{index}][{position}] is {text!r:.40}, not a string")
    return sequences


def documents(groups: Sequence[Hashable] | None, count: int) -> list[list[int]]:
    """The indices of each document's sequences. Without `groups`, each stands alone."""
    if groups is None:
        return [[index] for index in range(count)]
    members: dict[Hashable, list[int]] = {}
    try:
        # The elements of a tensor hash by identity, so no two would share a document.
        for index, group in enumerate(groups.tolist() if hasattr(groups, "tolist") else groups):
            members.setdefault(group, []).append(index)
    except TypeError:
        raise InputError("groups: give a list with one number or name for each sequence") from None
    given = sum(map(len, members.values()))
    if given != count:
        raise InputError(f"groups: {given} entries for {count} sequences; give one for each")
    return list(members.values())


def listed(value: Any, name: str, expected: str) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise InputError(f"{name} is of type {type(value).__name__}; give {expected}")
    return list(value)
