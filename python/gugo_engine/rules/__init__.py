"""Hand-written clues, read from TOML. docs/rules.md describes the format."""

import os
import re
import tomllib
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from ..clues import Clues
from ..corpus.source import open_source
from ..errors import InputError
from .fields import refuse_unknown
from .kinds import KINDS, Rule

__all__ = ["Rules"]


class Rules:
    """The rules of one file. They name labels but belong to no model, and never change."""

    def __init__(self, text: str, source: str = "rules") -> None:
        if not isinstance(text, str):
            raise InputError(f"rules: expected TOML text, not {type(text).__name__}")
        self._text = text
        self._rules = tuple(_read(text.removeprefix("\ufeff"), source))

    @classmethod
    def parse(cls, text: str) -> "Rules":
        """Read rules from TOML text."""
        return cls(text)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Rules":
        """Read rules from a TOML file. Its encoding is detected as a corpus's is."""
        with open_source(path, None) as source:
            rules = cls("".join(line.rstrip("\r\n") + "\n" for _, line in source), source.name)
        if not rules:
            warnings.warn(f"{source.name} holds no rules", stacklevel=2)
        return rules

    @property
    def text(self) -> str:
        """The TOML source."""
        return self._text

    def check(self, labels: Sequence[str]) -> None:
        """Raise InputError if a rule names a label that is not among `labels`."""
        for rule in self._rules:
            try:
                rule.clues([], tuple(labels))
            except InputError as error:
                raise InputError(f"{rule.place}: {error}") from None

    def clues(self, fragments: Sequence[str], labels: Sequence[str]) -> Clues:
        """The clues for one sequence, taken as a whole document, to give to an `Engine`."""
        self.check(labels)
        names = tuple(labels)
        return Clues([clue for rule in self for clue in rule.clues(fragments, names)], names)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return f"Rules({[rule.name for rule in self]})"


RulesLike = Rules | str | os.PathLike[str] | None


def as_rules(rules: RulesLike) -> Rules | None:
    """What `rules=` takes everywhere: `Rules`, the path of a file, or None."""
    if rules is None or isinstance(rules, Rules):
        return rules
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules: expected Rules or a path, not {type(rules).__name__}")
    if isinstance(rules, str) and "\n" in rules:
        raise InputError("rules: a string is taken as a path; for TOML text, use Rules.parse(text)")
    return Rules.load(rules)


def _read(text: str, source: str) -> Iterator[Rule]:
    try:
        document = _tables(text)
        refuse_unknown(document, KINDS, "kind of rule")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    for kind, value in document.items():
        tables = value if isinstance(value, list) else [value]
        for table, place in zip(tables, _places(text, kind, len(tables)), strict=True):
            try:
                if not isinstance(table, dict):
                    raise InputError(f"start the rule with a line that says [[{kind}]]")
                yield KINDS[kind](table, f"{source}, {place}")
            except InputError as error:
                raise InputError(f"{source}, {place}: {error}") from None


def _tables(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("not valid TOML: brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}{_hint(str(error), text)}") from None


def _hint(message: str, text: str) -> str:
    """The mend for what editors, web pages and habit most often do to a TOML file."""
    place = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if line.startswith("```"):
        return ". Remove this Markdown code fence and its partner"
    if "\xa0" in line:
        return ". The line holds a no-break space; type an ordinary one"
    if "\\" in line:
        return ". Put a pattern with backslashes in single quotes"
    if "twice" in message:
        return ". Start each rule with double brackets, as in [[text]]"
    return '. Text goes in straight quotes, as in "PER"' if "Invalid value" in message else ""


def _places(text: str, kind: str, count: int) -> list[str]:
    """tomllib keeps no positions, so lines come from the headers, where each rule has one."""
    header = re.compile(rf"\s*\[\[?\s*{kind}\s*\]")
    lines = [number for number, line in enumerate(text.split("\n"), 1) if header.match(line)]
    if len(lines) == count:
        return [f"[[{kind}]] at line {line}" for line in lines]
    return [f"[[{kind}]] number {number}" for number in range(1, count + 1)]
