"""Typed reading of one rule's TOML table."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ..clues.grammar.labels import nearest
from ..errors import InputError
from .label_sets import LabelSet
from .regexes import Regex

# Past these, a sum of weights loses the priors to rounding, and a count or offset is a slip.
MAX_WEIGHT = 1e6
MAX_INTEGER = 10**9

# A weight that is still to be learned is never used; 1 passes every rule's own check.
_WEIGHT_WORDS = {"always": math.inf, "never": -math.inf, "learn": 1.0}


def refuse_unknown(given: Iterable[str], known: Collection[str], what: str) -> None:
    """A misspelt key would otherwise be a rule that silently does something else."""
    for key in given:
        if key not in known:
            close = nearest(key, known)
            hint = f"; did you mean {close!r}?" if close else "."
            raise InputError(f"unknown {what} {key!r}{hint} The choices are {', '.join(known)}")


class Fields:
    """A table whose getters refuse a value of the wrong kind, naming the key and the mend."""

    def __init__(
        self,
        table: dict[str, Any],
        place: str,
        phrases: Callable[[str], list[str]] = str.splitlines,
    ) -> None:
        self.place = place
        self._table, self._phrases = table, phrases
        self._digest = hashlib.sha256(json.dumps(table, sort_keys=True, default=str).encode())

    def allow(self, keys: Collection[str]) -> None:
        refuse_unknown(self._table, keys, "key")

    def phrases(self, file: str) -> list[str]:
        phrases = self._phrases(file)
        self._digest.update(json.dumps(phrases).encode())
        return phrases

    def digest(self, kind: str) -> str:
        """Stands for the kind of rule, its table and the phrases read."""
        return f"{kind}-{self._digest.hexdigest()[:16]}"

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def _get(self, key: str, expected: str, default: Any = None) -> Any:
        if key not in self._table and default is None:
            raise InputError(f"`{key}` is missing; give {expected}")
        return self._table.get(key, default)

    def _wrong(self, key: str, expected: str) -> InputError:
        return InputError(f"`{key}` is {self._table[key]!r:.60}; give {expected}")

    def text(self, key: str, default: str | None = None) -> str:
        expected = "a string in quotes"
        value = self._get(key, expected, default)
        if not isinstance(value, str):
            raise self._wrong(key, expected)
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        expected = "a list of strings, none of them blank"
        values = _as_list(self._get(key, expected))
        if not values or not all(isinstance(value, str) and value.strip() for value in values):
            raise self._wrong(key, expected)
        return tuple(values)

    def choice(self, key: str, *choices: str) -> str:
        """One of `choices`; the first is the default."""
        value = self._table.get(key, choices[0])
        if value not in choices:
            raise self._wrong(key, " or ".join(f'"{choice}"' for choice in choices))
        return str(value)

    def flag(self, key: str) -> bool:
        value = self._table.get(key, False)
        if not isinstance(value, bool):
            raise self._wrong(key, "true or false, without quotes")
        return value

    def integer(
        self, key: str, default: int | None = None, least: int = 0, most: int = MAX_INTEGER
    ) -> int:
        expected = f"a whole number from {least:,} to {most:,}"
        value = self._get(key, expected, default)
        if type(value) is not int or not least <= value <= most:
            raise self._wrong(key, expected)
        return value

    def offsets(self, key: str, count: int) -> tuple[int, ...]:
        values = self._table.get(key, list(range(count)))
        if not (
            isinstance(values, list)
            and len(values) == count
            and all(type(value) is int and value <= MAX_INTEGER for value in values)
            and values[0] == 0
            and values == sorted(set(values))
        ):
            raise self._wrong(key, f"{count} whole numbers that rise from 0, one for each label")
        return tuple(values)

    def weight(self, key: str, default: float | None = None) -> float:
        """A finite number, `inf` for "always" or `-inf` for "never"."""
        expected = f"a number within {MAX_WEIGHT:,.0f} of 0, without quotes, "
        expected += 'or "always", "never" or "learn"'
        value = self._get(key, expected, default)
        if isinstance(value, str) and value in _WEIGHT_WORDS:
            return _WEIGHT_WORDS[value]
        if type(value) in (int, float) and (abs(value) <= MAX_WEIGHT or abs(value) == math.inf):
            return float(value)
        raise self._wrong(key, expected)

    def cost(self) -> float:
        """`weight`, where it is what breaking the rule costs."""
        weight = self.weight("weight", math.inf)
        if weight < 0:
            raise InputError(
                '`weight` is the cost of breaking the rule: give 0 or more, or "always"'
            )
        return weight

    def learns(self, key: str) -> bool:
        return self._table.get(key) == "learn"

    def in_document(self) -> bool:
        return self.choice("scope", "sequence", "document") == "document"

    def regex(self, key: str, ignore_case: bool) -> Regex:
        source = self.text(key)
        if "\b" in source:
            raise InputError(
                f"`{key}` holds a backspace, which is what \\b means in double quotes; "
                "put the pattern in single quotes"
            )
        name = self.text("name", "")
        try:
            return Regex(source, ignore_case, f"{self.place} ({name!r})" if name else self.place)
        except (re.error, FutureWarning, OverflowError, RecursionError, ValueError) as error:
            raise InputError(f"`{key}` is not a Python regular expression: {error}") from None

    def label_set(self, key: str) -> LabelSet:
        expected = 'a label such as "PER", a list of labels, or { not = "PER" }'
        found = _label_set(self._get(key, expected))
        if found is None:
            raise self._wrong(key, expected)
        return found

    def label_sets(self, key: str) -> tuple[LabelSet, ...]:
        expected = 'a list with a label, or a list of labels, for each place: ["A", ["B", "C"]]'
        values = self._get(key, expected)
        found = [_label_set(value) for value in values] if isinstance(values, list) else []
        if not found or None in found:
            raise self._wrong(key, expected)
        return tuple(filter(None, found))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _label_set(value: Any) -> LabelSet | None:
    negated = isinstance(value, dict) and list(value) == ["not"]
    names = _as_list(value["not"] if negated else value)
    if not names or not all(isinstance(name, str) for name in names):
        return None
    return LabelSet(tuple(names), negated)
