"""Features that the user gives, as a dict for each fragment."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from ..errors import InputError
from ..text.sequences import Featured
from .features import Sequences

GIVEN = "given="
_LARGEST_VALUE = 1e20  # Scores are sums of such values times weights, in single precision.


def given_features(features: Mapping[str, Any], prefix: str = GIVEN) -> dict[str, float]:
    """A feature dict as names and values, read as python-crfsuite reads it.

    `{"pos": "NN"}` is `given=pos:NN` with the value 1; a number or a boolean is a value; a list
    or a dict holds more features. One whose value is 0, False or None is left out, as is the text.
    """
    found = {}
    for key, value in features.items():
        if bytes in (type(key), type(value)):
            key, value = _decoded(key), _decoded(value)
        if isinstance(value, str):
            if prefix is not GIVEN or key != "text":
                found[f"{prefix}{key}:{value}"] = 1.0
        elif value is True:
            found[f"{prefix}{key}"] = 1.0
        elif value is False or value is None:
            continue
        elif (number := _number(value)) is not None:
            if not abs(number) < _LARGEST_VALUE:
                raise InputError(
                    f"the feature {_name(prefix, key)} is {number}; give a number within "
                    f"{_LARGEST_VALUE:g} of 0, or None"
                )
            if number:
                found[f"{prefix}{key}"] = number
        elif isinstance(value, Mapping):
            found |= given_features(value, f"{prefix}{key}:")
        elif isinstance(value, list | tuple | set | frozenset) and all(
            isinstance(item, str | bytes) for item in value
        ):
            found |= {f"{prefix}{key}:{item}": 1.0 for item in sorted(map(_decoded, value))}
        else:
            raise InputError(
                f"the feature {_name(prefix, key)} is {value!r:.40}; give a string, a number, a "
                "boolean, a list of strings or a dict (for a vector, dict(enumerate(vector)))"
            )
    return found


def common_keys(sequences: Sequences) -> tuple[str, ...]:
    """The keys that every fragment has. A string has only "text"."""
    layouts = {tuple(_keys(fragment)) for fragment in chain.from_iterable(sequences)}
    common = set.intersection(*map(set, layouts))
    return tuple(sorted(key for key in common if isinstance(key, str)))


def check_keys(sequences: Sequences, keys: Sequence[str]) -> None:
    """Labeling without a feature that all training had would be worse, and in silence."""
    for sequence in filter(None, sequences):
        if not keys and not isinstance(sequence[0], Featured):
            raise InputError("the model was trained on feature dicts, and these are strings")
        for key in keys:
            if key not in _keys(sequence[0]) and not any(key in _keys(f) for f in sequence):
                raise InputError(
                    f"the model was trained with the feature {key!r}, which the sequence that "
                    f"starts {' '.join(sequence[:8]).strip()[:40] or _keys(sequence[0])!r:.80} "
                    "lacks: give each fragment as a dict that holds it"
                )


def _decoded(value: Any) -> Any:
    """CRFsuite takes bytes for the string that they encode in UTF-8."""
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def _number(value: Any) -> float | None:
    if getattr(value, "ndim", 0) or not hasattr(value, "__float__"):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):  # NumPy's dates, for one.
        return None


def _keys(fragment: str) -> Collection[str]:
    return fragment.features if isinstance(fragment, Featured) else ("text",)


def _name(prefix: str, key: Any) -> str:
    return repr(f"{prefix.removeprefix(GIVEN)}{key}")
