"""`Rules`, and how a tagger gets from a path or several files to the rules that it applies."""

import functools
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..clues import Clues
from ..errors import InputError
from ..files.decoding import read_text, source_name
from .base import Gaps, LabelNames, Rule
from .checks import Check, Checks, as_checks
from .fields import MAX_WEIGHT
from .inside import InsideRule
from .new_types import added_types, new_type
from .reading import Reading, contents, saved
from .span import SpanRule
from .text import Offsets, recut, with_rivals


class Group(NamedTuple):
    """The rules of one file, and what tells that file from others."""

    identity: str
    rules: tuple[Rule, ...]


class Rules:
    """The rules of one file. They name labels but belong to no model, and never change."""

    def __init__(self, text: str, source: str = "rules") -> None:
        self._read(text, source, Path(), {})

    def _read(self, text: str, source: str, folder: Path, checks: Checks) -> "Rules":
        if not isinstance(text, str):
            raise InputError(f"rules: expected TOML text, not {type(text).__name__}")
        reading = Reading(text, source, folder, checks)
        others = (group for other in reading.others for group in Rules(other)._groups)
        groups = _weighted(
            _distinct([Group(reading.identity, reading.rules), *others]), reading.weights
        )
        return self._fill(reading.text, source, _given_checks(groups, checks), reading.files)

    def _fill(
        self, text: str, source: str, groups: list[Group], files: dict[Path, bytes]
    ) -> "Rules":
        self._text, self._source, self._groups, self._files = text, source, groups, files
        self._rules = tuple(_rules_of(groups))
        self._checked: LabelNames | None = None
        return self

    @classmethod
    def parse(cls, text: str, checks: Checks | None = None) -> "Rules":
        """Read rules from TOML text. A `file` is looked for in the working directory."""
        return object.__new__(cls)._read(text, "rules", Path(), as_checks(checks))

    @classmethod
    def load(cls, path: str | os.PathLike[str], checks: Checks | None = None) -> "Rules":
        """Read rules from a TOML file. It is UTF-8, unless a byte-order mark says otherwise.

        `checks` are your own functions from a span's text to whether it passes, by name.
        """
        text, name = read_text(path), os.fsdecode(path)
        rules = object.__new__(cls)
        if not rules._read(text, source_name(name), Path(name).parent, as_checks(checks)):
            warnings.warn(f"{rules._source} holds no rules", stacklevel=2)
        return rules

    def with_checks(self, checks: Checks) -> "Rules":
        """These rules, given the checks of your own that a saved model could only name."""
        groups = _given_checks(self._groups, as_checks(checks))
        return object.__new__(Rules)._fill(self._text, self._source, groups, self._files)

    @property
    def text(self) -> str:
        """The TOML source, followed by the phrases of its files and any learned weights."""
        return self._text

    @property
    def files(self) -> tuple[Path, ...]:
        """The phrase files that were read."""
        return tuple(self._files)

    def check(self, labels: Sequence[str]) -> None:
        """Raise InputError if a rule names a label that is not among `labels`, and adds none."""
        if tuple(labels) != self._checked:
            known, rules = extended([self], labels)
            for rule in rules:
                if isinstance(rule, InsideRule):
                    rule.check_types(known)
            self._checked = tuple(labels)

    def clues(self, fragments: Sequence[str], labels: Sequence[str]) -> Clues:
        """The clues for one sequence, taken as a whole document, to give to an `Engine`."""
        names = tuple(labels)
        self.check(names)
        rules = extended([self], names)[1][: len(self)]
        found = [clue for rule in rules for clue in rule.clues(fragments, names)]
        return Clues([found, [rule.all_charges(fragments) for rule in checked(rules)]], names)

    def with_weights(self, weights: Mapping[Rule, float]) -> "Rules":
        """These rules, with learned weights for those whose weight is `"learn"`."""
        learned = {rule.key: float(weight) for rule, weight in weights.items()}
        text = self._text + "".join(saved(rule=k, weight=w) for k, w in learned.items())
        groups = _weighted(self._groups, learned)
        return object.__new__(Rules)._fill(text, self._source, groups, self._files)

    def only(self, keep: Callable[[Rule], bool]) -> "Rules":
        """Some of these rules, to apply and not to save: `text` is still that of all of them."""
        groups = [Group(g.identity, tuple(filter(keep, g.rules))) for g in self._groups]
        return object.__new__(Rules)._fill(self._text, self._source, groups, self._files)

    def __add__(self, other: "Rules") -> "Rules":
        """The rules of both. The same file twice counts once."""
        if not isinstance(other, Rules):
            return NotImplemented
        groups = _distinct([*self._groups, *other._groups])
        if groups == self._groups:
            return self
        text = self._text + saved(rules=other._text)
        return object.__new__(Rules)._fill(text, self._source, groups, self._files | other._files)

    def recut(self, text: str, offsets: Offsets) -> Offsets:
        """The words of raw text, with a compound parted where the rules list each of its parts."""
        return recut(self._rules, text, offsets)

    def matched(
        self,
        sequences: Sequence[Sequence[str]],
        gaps: Sequence[Gaps] | None = None,
        known: Collection[str] = (),
    ) -> set[str]:
        """`known`, and the keys of the rules that match somewhere in `sequences`."""
        texts = list(zip(sequences, gaps or [None] * len(sequences), strict=True))
        waiting = (rule for rule in self if rule.key not in known)
        return {*known, *(r.key for r in waiting if any(r.matches(*text) for text in texts))}

    def unmatched_notes(self, matched: Collection[str]) -> list[str]:
        """A note for each rule on text whose key no part of a run has `matched`."""
        return [rule.note for rule in self if rule.reads_text and rule.key not in matched]

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __eq__(self, other: object) -> bool:
        same_text = isinstance(other, Rules) and self.text == other.text
        return same_text and self._own_checks() == cast(Rules, other)._own_checks()

    def _own_checks(self) -> list[Check | None]:
        return [rule.check_function for rule in self if rule.has_own_check]

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._text, self._source, self._own_checks())

    def __repr__(self) -> str:
        return f"Rules({[rule.name for rule in self]})"


def _unpickled(text: str, source: str, checks: list[Check | None]) -> Rules:
    rules = _parsed(text, source)
    names = (rule.check_name or "" for rule in rules if rule.has_own_check)
    given = {name: check for name, check in zip(names, checks, strict=True) if check is not None}
    return rules.with_checks(given) if given else rules


@functools.lru_cache(maxsize=8)
def _parsed(text: str, source: str) -> Rules:
    """A worker gets the same rules with each part of a job, and compiles them once."""
    return Rules(text, source)


def _rules_of(groups: Iterable[Group]) -> Iterator[Rule]:
    return (rule for group in groups for rule in group.rules)


def _distinct(groups: Iterable[Group]) -> list[Group]:
    """Each file's rules once. Of two copies, the first that has its weights and checks is kept."""
    copies: dict[str, list[Group]] = {}
    for group in groups:
        copies.setdefault(group.identity, []).append(group)

    def readiness(group: Group) -> tuple[bool, bool]:
        return all(r.tuned for r in group.rules), not any(r.lacks_check for r in group.rules)

    return [max(own, key=readiness) for own in copies.values()]


def _given_checks(groups: list[Group], checks: Checks) -> list[Group]:
    def given(rule: Rule) -> Rule:
        name = rule.check_name or ""
        return rule.with_check(checks[name]) if rule.has_own_check and name in checks else rule

    return [Group(group.identity, tuple(map(given, group.rules))) for group in groups]


def checked(rules: Iterable[Rule]) -> list[SpanRule]:
    """Those that have a check."""
    return [rule for rule in rules if isinstance(rule, SpanRule) and rule.check_name is not None]


def _weighted(groups: list[Group], weights: Mapping[str, float]) -> list[Group]:
    learning = {rule.key: rule for rule in _rules_of(groups) if rule.learns}
    for key, rule in learning.items():
        if not max(rule.least_weight, -MAX_WEIGHT) <= weights.get(key, 0) <= MAX_WEIGHT:
            raise InputError(f"{rule.place}: its learned weight, {weights[key]}, is out of range")

    def weighted(rule: Rule) -> Rule:
        return rule.with_weight(weights[rule.key]) if rule.learns and rule.key in weights else rule

    return [Group(group.identity, tuple(map(weighted, group.rules))) for group in groups]


def given_rules(rules: Rules | str | os.PathLike[str]) -> Rules:
    """A file is read again only if it, or one that it names, has changed."""
    if isinstance(rules, Rules):
        return rules
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules: expected Rules or a path, not {type(rules).__name__}")
    if isinstance(rules, str) and "\n" in rules:
        raise InputError("rules: a string is taken as a path; for TOML text, use Rules.parse(text)")
    name = os.fsdecode(rules)
    content = contents(Path(name))
    if content is None:
        return Rules.load(rules)
    # Bytes are compared, since two quick saves can have the same size and time.
    last = _last_loaded(name, os.path.abspath(name), content)
    if not last or any(contents(path) != held for path, held in last[0]._files.items()):
        last[:] = [Rules.load(rules)]
    return last[0]


@functools.lru_cache(maxsize=8)
def _last_loaded(name: str, path: str, content: bytes) -> list[Rules]:
    """A place to keep the rules of a file with this content."""
    return []


def extended(
    rule_sets: Iterable[Rules], labels: Sequence[str], scheme: str | None = None
) -> tuple[LabelNames, tuple[Rule, ...]]:
    """`labels` followed by those of the types that rules add, and the checked rules to apply."""
    return _extended(
        tuple(_distinct(g for each in rule_sets for g in each._groups)), tuple(labels), scheme
    )


@functools.lru_cache(maxsize=8)
def _extended(
    groups: tuple[Group, ...], labels: LabelNames, scheme: str | None
) -> tuple[LabelNames, tuple[Rule, ...]]:
    rules = [rule.for_scheme(scheme) for rule in _rules_of(groups)]
    kinds = added_types(rules, labels)
    rules = with_rivals(rules, kinds)
    added = [new_type(kind, rules, labels, scheme) for kind in kinds]
    labels += tuple(label for rule in added for label in rule.labels)
    for rule in rules:
        rule.check(labels)
    return labels, (*rules, *added)
