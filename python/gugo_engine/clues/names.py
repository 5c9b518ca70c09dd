"""Label names, and the ways to refer to a label: by index, by name, or as a set of either."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any, TypeAlias

import numpy as np

from ..arrays import as_int
from ..errors import InputError

Label: TypeAlias = int | np.integer[Any] | str
LabelSet: TypeAlias = Label | AbstractSet[Any] | list[Any] | tuple[Any, ...]
Names: TypeAlias = tuple[str, ...] | None


def in_order(value: Any, name: str) -> list[Any]:
    """The entries of a list, a tuple, an array or the like."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | bytes | AbstractSet | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list, in order, not {reprlib.repr(value)}")
    return list(value)


def as_names(labels: Any, where: str = "labels") -> Names:
    if labels is None:
        return None
    names = in_order(labels, where)
    for at, name in enumerate(names):
        if not isinstance(name, str):
            raise InputError(f"{where}[{at}] is {reprlib.repr(name)}; a name is a string")
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InputError(f"{where} has {twice!r} more than once; give each its own name")
    return tuple(map(str, names))


def as_label(value: Any, name: str) -> int | str:
    return str(value) if isinstance(value, str) else as_int(value, name)


def as_label_set(value: Any, name: str) -> int | str | tuple[int | str, ...]:
    """One label as it is, or several as a tuple."""
    if type(value) in (int, str):
        return as_label(value, name)
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, AbstractSet):
        return tuple(sorted((as_label(label, name) for label in value), key=str))
    if isinstance(value, list | tuple | range):
        return tuple(as_label(label, name) for label in value)
    return as_label(value, name)


def indices(labels: int | str | Iterable[int | str], names: Names, where: str) -> list[int]:
    """The indices of checked labels."""
    listed = [labels] if isinstance(labels, int | str) else labels
    return [_index(label, names, where) for label in listed]


def _index(label: int | str, names: Names, where: str) -> int:
    if names is None:
        if isinstance(label, str):
            raise InputError(
                f"{where} names the label {label!r}, but no names are known; pass"
                " Clues([...], labels=[...]), or use the label's index"
            )
        return label
    if isinstance(label, int) and label < len(names):
        return label
    if isinstance(label, str) and label in names:
        return names.index(label)
    known = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    raise InputError(f"{where} has unknown label {label!r}; the {len(names)} labels are {known}")
