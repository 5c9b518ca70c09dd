"""TOML text read into rules, and the tables that make such text self-contained.

A `[[saved]]` table at the end holds what would otherwise stand outside the text: a `file` and its
`phrases`, a learned `weight` and the key of its `rule`, the `rules` of a further file, or the name
of a `check` that is the user's own.
"""

import csv
import io
import json
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.decoding import read_text
from ..files.migrations import ADDED_EXACT
from .base import Rule
from .checks import built_in
from .fields import Fields, refuse_unknown
from .kinds import KINDS

_SAVED = "\n[[saved]]\n"
_QUOTED = re.compile(r'^"(?=.*\w)([^"]*)"$')  # As a spreadsheet saves a cell with a comma.


def saved(**values: str | float) -> str:
    """A `[[saved]]` table. A JSON string is a TOML string, but for the character DEL."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    return _SAVED + "".join(lines).replace("\x7f", "\\u007f")


class Reading:
    """One text's own `rules`, and what its `[[saved]]` tables hold.

    Phrase files that it lacks are read from `folder`: `files` has their bytes, and `text` gains a
    table for each. Rules that name one of the user's `checks` are left without their function.
    `identity` is the same for each copy of one file with the same phrases.
    """

    def __init__(self, text: str, source: str, folder: Path, checks: Collection[str]) -> None:
        self.text, self._folder, self._given_checks = text, folder, checks
        self.files: dict[Path, bytes] = {}
        self.weights: dict[str, float] = {}
        self.others: list[str] = []
        self._own_checks: set[str] = set()
        self._phrases: dict[str, list[str]] = {}
        text = text.removeprefix("\ufeff")
        try:
            document = _tables(text)
            self._restore(document.pop("saved", []))
            refuse_unknown(document, KINDS, "kind of rule")
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        self.rules = tuple(self._rules(document, text, source))
        written = self.text.partition(_SAVED)[0].replace(ADDED_EXACT, "")
        self.identity = written + json.dumps(self._phrases, sort_keys=True)

    def _restore(self, tables: Any) -> None:
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise InputError("`saved` is not as it was written; remove it")
        for table in tables:
            fields = Fields(table, "[[saved]]")
            if "file" in fields:
                self._phrases[fields.text("file")] = fields.text("phrases").split("\n")
            elif "rule" in fields:
                self.weights[fields.text("rule")] = fields.weight("weight")
            elif "check" in fields:
                self._own_checks.add(fields.text("check"))
            else:
                self.others.append(fields.text("rules"))

    def _rules(self, document: dict[str, Any], text: str, source: str) -> Iterator[Rule]:
        for kind, value in document.items():
            tables = value if isinstance(value, list) else [value]
            for table, place in zip(tables, _places(text, kind, len(tables)), strict=True):
                try:
                    if not isinstance(table, dict):
                        raise InputError(f"start the rule with a line that says [[{kind}]]")
                    fields = Fields(table, f"{source}, {place}", self._phrases_of)
                    yield self._with_built_in_check(KINDS[kind](fields))
                except InputError as error:
                    raise InputError(f"{source}, {place}: {error}") from None

    def _with_built_in_check(self, rule: Rule) -> Rule:
        """The user's own is noted in the text, so that no built-in one takes its place later."""
        name = rule.check_name
        if name is not None and name not in self._own_checks:
            if name not in self._given_checks:
                return rule.with_check(built_in(name, self._given_checks))
            self._own_checks.add(name)
            self.text += saved(check=name)
        rule.has_own_check = name is not None
        return rule

    def _phrases_of(self, name: str) -> list[str]:
        if name not in self._phrases:
            path = (self._folder / name).absolute()
            content = contents(path)
            if content is None:
                raise InputError(f"`file` is {name!r}, but there is no file to read at {path}")
            self.files[path] = content
            self._phrases[name] = _read_phrases(path)
            self.text += saved(file=name, phrases="\n".join(self._phrases[name]))
        return self._phrases[name]


def contents(path: Path) -> bytes | None:
    """The bytes of a regular file. A pipe is left alone, since it can be read only once."""
    try:
        return path.read_bytes() if path.is_file() else None
    except (OSError, ValueError):
        return None


def _read_phrases(path: Path) -> list[str]:
    """A phrase a line, or a spreadsheet's one column."""
    text = read_text(path)
    phrases = []
    rows = csv.reader(io.StringIO(text), strict=True)
    try:
        table = rows if ".csv" in path.name.lower() else ([line] for line in text.split("\n"))
        for number, row in enumerate(table, 1):
            cells = (cell.strip(" \xa0\u200b\ufeff") for cell in "\t".join(row).split("\t"))
            words = [_QUOTED.sub(r"\1", " ".join(cell.split())) for cell in cells if cell.strip()]
            if len(words) > 1:
                raise InputError(
                    f"{path}, line {number}: {words[0]!r:.40} has a second column,"
                    f" {words[1]!r:.40}; keep only the phrases, one a line, with quotes around"
                    " any that holds a comma"
                )
            phrases += words
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}") from None
    if not phrases:
        raise InputError(f"{path} holds no phrases; give one a line")
    return phrases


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
