"""The caller's sequences of fragments, checked and grouped into documents."""

import itertools
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from ..errors import InputError

Fragments = Iterable[Sequence[str | Mapping[str, Any]]]
Groups = Sequence[Hashable] | None

_EXPECTED = "a list of sequences, each a list of strings or of feature dicts"


class Featured(str):
    """A fragment given as a dict of `features`. As a string it is their "text", or else empty."""

    features: Mapping[str, Any]


def as_sequences(fragments: Fragments) -> list[list[str]]:
    return list(map(as_sequence, listed(fragments, "fragments", _EXPECTED), itertools.count()))


def as_sequence(given: Any, index: int) -> list[str]:
    """Checks the nesting: a string in a sequence's place would be labeled letter by letter."""
    sequence = given[:] if type(given) is list else listed(given, f"fragments[{index}]", _EXPECTED)
    try:
        "".join(sequence)  # The quickest test that all are strings.
    except TypeError:
        for position, fragment in enumerate(sequence):
            if not isinstance(fragment, str):
                sequence[position] = _featured(fragment, index, position)
    return sequence


def _featured(fragment: Any, index: int, position: int) -> Featured:
    if type(fragment) is not dict:  # The other checks take longer than all the rest.
        if isinstance(fragment, list | tuple | set) and all(isinstance(x, str) for x in fragment):
            fragment = Counter(fragment)  # CRFsuite's other form: names of features of weight 1.
        if not isinstance(fragment, Mapping):
            what = f"fragments[{index}][{position}] is {fragment!r:.40}"
            raise InputError(f"{what}, not a string or a feature dict")
    if not isinstance(text := fragment.get("text", ""), str):
        raise InputError(f'fragments[{index}][{position}]["text"] is {text!r:.40}, not a string')
    featured = Featured(text)
    featured.features = fragment
    return featured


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
    plain = type(value) is list  # The other checks take longer than the copy.
    if not plain and (
        isinstance(value, str | bytes | dict)
        or not isinstance(value, Iterable)
        or hasattr(type(value), "columns")  # A data frame would give its columns, not its rows.
    ):
        raise InputError(f"{name} is of type {type(value).__name__}; give {expected}")
    return list(value)


def check_texts(sequences: Iterable[Sequence[str]], reader: str = "this model") -> None:
    """For a model or a rule that reads only text, to which a dict without any would be a blank."""
    for sequence in sequences:
        for fragment in sequence:
            if isinstance(fragment, Featured) and "text" not in fragment.features:
                raise InputError(
                    f'{reader} reads only a feature dict\'s "text", and '
                    f"{fragment.features!r:.60} has none"
                )
