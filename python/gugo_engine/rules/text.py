"""`[[text]]`: words, phrases and patterns of text that speak for or against a label."""

import copy
import math
import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from ..clues import Clue
from ..errors import InputError
from ..text.spans import CONTINUING, OPENING, prefix_of
from ..text.words import paragraph_starts, word_offsets
from .base import Gaps, LabelNames, Rule
from .fields import MAX_INTEGER, Fields
from .overlaps import Claim, settle
from .phrases import Match, Phrases
from .regexes import Regex
from .separators import CLOSERS, OPENERS, is_abbreviation

Offsets = list[tuple[int, int]]

_JOINER = re.compile(r"(?<=\w)([-/\u2010\u2011])(?=\w)")
_NOT_TYPES = frozenset(("O", "*", ".", "PUNCT"))  # Labels that a full stop may well have.


class TextRule(Rule):
    """Text that speaks for or against a label."""

    kind = "text"
    keys = (
        "regex",
        "words",
        "file",
        "text_regex",
        "ignore_case",
        "label",
        "offset",
        "new_type",
        "exact",
    )
    reads_text = True
    adds_type = False  # Its label is a type that the model lacks.
    # The rules that its matches must settle with, and its own place among them.
    _rivals: "tuple[tuple[TextRule, ...], int] | None" = None

    def _read(self, fields: Fields) -> None:
        listed = "words" in fields or "file" in fields
        if listed + ("regex" in fields) + ("text_regex" in fields) != 1:
            raise InputError(
                "give either `regex` or `words` (or `file`, or `text_regex`), to say which text"
                " the rule is for"
            )
        self.ignore_case = fields.flag("ignore_case")
        self.regex, self.text_regex = (
            fields.regex(key, self.ignore_case) if key in fields else None
            for key in ("regex", "text_regex")
        )
        self.words = fields.texts("words") if "words" in fields else ()
        self.files = fields.texts("file") if "file" in fields else ()
        phrases = [*self.words, *(line for name in self.files for line in fields.phrases(name))]
        self.exact = fields.flag("exact")
        self.phrases = Phrases(phrases, self.ignore_case, whole_words=False)
        self._given = Phrases(phrases, self.ignore_case, True) if self.exact else self.phrases
        self.label = fields.label_set("label")
        self.offset = fields.integer("offset", 0, least=-MAX_INTEGER)
        self.weight = fields.weight("weight")
        if fields.flag("new_type"):
            self.new_type = self.label.names[0]
            if str(self.label) != self.new_type or prefix_of(self.new_type) or self.weight <= 0:
                raise InputError(
                    '`new_type` needs one type as its `label`, such as "ID", and a weight above 0'
                )

    def _describe(self) -> str:
        shown = ", ".join([*self.files, *self.words[:3]]) + (", ..." if len(self.words) > 3 else "")
        regex = self.regex or self.text_regex
        side = "after" if self.offset > 0 else "before"
        where = {0: "for", 1: side}.get(abs(self.offset), f"{abs(self.offset)} {side}")
        return f"{self._verb()} {self.label} {where} {f'/{regex.pattern}/' if regex else shown}"

    def matches(self, fragments: Sequence[str], gaps: Gaps = None) -> bool:
        return any(self._found(fragments, gaps))

    def _found(self, fragments: Sequence[str], gaps: Gaps) -> Iterator[Match]:
        if self.regex:
            squares = matching_words(self.regex, fragments, gaps, self.exact)
            yield from (Match(i, i + 1) for i in squares)
            return
        for start, stop in _paragraphs(len(fragments), gaps):
            words = fragments[start:stop]
            if self.text_regex:
                found = _in_running_text(self.text_regex, words, gaps and gaps[start:stop])
            else:
                found = self._phrases_in(words, raw=gaps is not None)
            yield from (Match(start + m.start, start + m.stop, m.before, m.after) for m in found)

    def _phrases_in(self, words: Sequence[str], raw: bool) -> Iterator[Match]:
        if not (raw and self.exact):
            return self._given.find(words)
        # It was the tagger that joined `Dr` or `U.S` to its full stop, so that does not count.
        return (
            match
            for match in self.phrases.find(words)
            if not match.before and (not match.after or _is_one_word(words[match.stop - 1]))
        )

    def stretches(self, fragments: Sequence[str], gaps: Gaps = None) -> Offsets:
        """The start and stop of each run of fragments that the rule speaks of."""
        if not self.offset:
            return [(match.start, match.stop) for match in self._found(fragments, gaps)]
        squares = (self._neighbour(m, fragments, gaps) for m in self._found(fragments, gaps))
        return [(square, square + 1) for square in squares if 0 <= square < len(fragments)]

    def standing(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> Offsets:
        """The `stretches` that get the weight: those that no rival's match overrules."""
        if self._rivals is None:
            return self.stretches(fragments, gaps)
        rivals, place = self._rivals
        return _settled(rivals, tuple(fragments), labels, gaps and tuple(gaps))[place]

    def _claim(self, start: int, words: Sequence[str], labels: LabelNames) -> Claim:
        """What a hard rule demands of the `words` of one stretch."""
        first = later = self.label.among(labels)
        if self.weight < 0:
            first = later = frozenset(range(len(labels))) - first
        else:
            later = _as_one_span(first, self._marks(labels))[0]
        text = " ".join(words)
        regex = None if self.offset else self.regex or self.text_regex
        inside = [stop - at for at, stop in regex.find_all(text)] if regex else []
        length = max(inside, default=len(text.lstrip(OPENERS).rstrip(CLOSERS)))
        allowed = (first, *[later] * (len(words) - 1))
        return Claim(start, allowed, length, is_ban=self.weight < 0, whole=self.adds_type)

    def _neighbour(self, match: Match, fragments: Sequence[str], gaps: Gaps) -> int:
        """An abbreviation's full stop belongs to it. Other punctuation is the neighbour: -1."""
        if self.offset < 0:
            return -1 if match.before else match.start + self.offset
        last = match.stop - 1
        if self.exact and gaps is None:
            return last + self.offset
        stop_apart = not match.after and list(fragments[last + 1 : last + 2]) == ["."]
        if (stop_apart or match.after == ".") and self._abbreviates(fragments[last]):
            return last + stop_apart + self.offset
        return -1 if match.after else last + self.offset

    def _abbreviates(self, fragment: str) -> bool:
        """A rule that favours a type after a listed title cannot mean the title's full stop."""
        word = fragment.strip('(["“.')
        if is_abbreviation(word.title() if self.ignore_case else word):
            return True
        of_type = not self.label.negated and _NOT_TYPES.isdisjoint(self.label.names)
        return bool(self.words or self.files) and word.istitle() and self._favours and of_type

    def _clues(self, fragments: Sequence[str], labels: LabelNames, gaps: Gaps) -> list[Clue]:
        wanted = self.label.among(labels)
        stretches = self.standing(fragments, labels, gaps)
        if not stretches:
            return []
        marks = self._marks(labels)
        later, others = _as_one_span(wanted, marks) if self._favours else (wanted, frozenset())
        rest = [square for start, stop in stretches for square in range(start + 1, stop)]
        # The hyphen of Microsoft-Activision parts two spans.
        hyphens = [
            stop
            for (_, stop), (start, _) in pairwise(stretches if gaps and not self.offset else ())
            if gaps and start == stop + 1 and not gaps[stop] and not gaps[start]
            if self.regex is None and _JOINER.search(f"a{fragments[stop]}a")
        ]
        if hyphens and self._rivals:
            held = (
                s
                for rule in self._rivals[0]
                if rule.weight > 0
                for s in rule.stretches(fragments, gaps)
            )
            hyphens = sorted(set(hyphens).difference(*(range(*stretch) for stretch in held)))
        return [
            *self._on_squares(wanted, [start for start, _ in stretches], len(labels)),
            *self._on_squares(later, rest, len(labels)),
            *self._on_squares(others, hyphens if others else [], len(labels)),
        ]


@lru_cache(maxsize=1024)
def _as_one_span(
    wanted: frozenset[int], marks: LabelNames
) -> tuple[frozenset[int], frozenset[int]]:
    """The labels for a span's later words, which may not open another, and those that end it."""
    prefixes = list(map(prefix_of, marks))
    if not any(prefixes[c] in CONTINUING for c in wanted):
        return wanted, frozenset()
    later = frozenset(c for c in wanted if prefixes[c] not in OPENING)
    return later, frozenset(range(len(marks))) - wanted


def with_rivals(rules: Sequence[Rule], added_types: Collection[str] = ()) -> list[Rule]:
    """`rules`, in which the hard `[[text]]` ones know of each other."""
    found, rivals = list(rules), []
    for place, rule in enumerate(rules):
        if isinstance(rule, TextRule) and math.isinf(rule.weight):
            found[place] = own = copy.copy(rule)
            own.adds_type = rule.weight > 0 and str(rule.label) in added_types
            rivals.append(own)
    if len(rivals) > 1:
        for place, rival in enumerate(rivals):
            rival._rivals = tuple(rivals), place
    return found


@lru_cache(maxsize=1024)  # Each of the rivals asks in turn, for each sequence of a document.
def _settled(
    rivals: tuple[TextRule, ...], fragments: tuple[str, ...], labels: LabelNames, gaps: Gaps
) -> list[Offsets]:
    found = [rule.stretches(fragments, gaps) for rule in rivals]
    if sum(map(bool, found)) < 2:
        return found
    claims = [
        [rule._claim(start, fragments[start:stop], labels) for start, stop in own]
        for rule, own in zip(rivals, found, strict=True)
    ]
    return [[(claim.start, claim.stop) for claim in own] for own in settle(claims)]


def matching_words(regex: Regex, fragments: Sequence[str], gaps: Gaps, exact: bool) -> list[int]:
    """The fragments in which `regex` is found. `^Dr$` finds `Dr.`, cut with its stop or without."""
    if regex.needs_space and len(fragments) > 1 and len("".join(fragments).split()) == 1:
        warnings.warn(
            f"{regex.owner}: `regex` is tried on each word alone, and no single word can match"
            f" /{regex.pattern}/. To match across words, use `text_regex` or `words` in [[text]]",
            stacklevel=1,
        )
    found, literal = regex.occurs_in, exact and gaps is None
    return [
        i
        for i, word in enumerate(fragments)
        if found(word) or (not literal and _is_abbreviated(word) and found(word[:-1]))
    ]


def _is_abbreviated(word: str) -> bool:
    return len(word) > 2 and word[-1] == "." and is_abbreviation(word[:-1])


def _is_one_word(fragment: str) -> bool:
    return len(word_offsets(f"{fragment} x")) == 2


def _paragraphs(count: int, gaps: Gaps) -> Offsets:
    """No span crosses a blank line of raw text, so no match may."""
    between = "".join(gaps or ())
    if not gaps or not between.strip(" "):
        return [(0, count)]
    places = [(edge, edge) for edge in accumulate(map(len, gaps))]
    return list(pairwise([0, *paragraph_starts(between, places), count]))


def _in_running_text(regex: Regex, fragments: Sequence[str], gaps: Gaps) -> Iterator[Match]:
    """A match takes each fragment that it touches, unless the match before it has."""
    gaps = [" "] * len(fragments) if gaps is None else gaps
    pieces = [piece for pair in zip(gaps, fragments, strict=True) for piece in pair][1:]
    edges = list(accumulate(map(len, pieces), initial=0))
    starts, stops = edges[::2], edges[1::2]
    taken = 0
    for first, end in regex.find_all("".join(pieces)) if fragments else ():
        start, stop = max(bisect_right(stops, first), taken), bisect_left(starts, end)
        if first < end and start < stop:
            taken = stop
            yield Match(start, stop)


def recut(rules: Sequence[Rule], text: str, offsets: Offsets) -> Offsets:
    """`offsets`, with each compound parted whose parts are all listed, though it is not itself."""
    lists = [
        rule.phrases
        for rule in rules
        if isinstance(rule, TextRule) and rule.weight > 0 and not rule.offset
        if rule.words or rule.files
    ]
    if not lists or not _JOINER.search(text):
        return offsets
    words = [_JOINER.split(text[start:stop]) for start, stop in offsets]
    pieces = [piece for word in words for piece in word]
    listed = [False] * len(pieces)
    for match in (match for phrases in lists for match in phrases.find(pieces)):
        listed[match.start : match.stop] = [True] * (match.stop - match.start)
    found: Offsets = []
    firsts = accumulate(map(len, words), initial=0)
    for (start, stop), word, first in zip(offsets, words, firsts, strict=False):
        own = listed[first : first + len(word)]
        edges = list(accumulate(map(len, word), initial=start))
        parted = [i for i in range(1, len(word), 2) if not own[i]] if all(own[::2]) else []
        found += pairwise([start, *(edge for i in parted for edge in edges[i : i + 2]), stop])
    return found
