"""The rules that a model of format 1 holds, which must give the labels that they always gave.

On the caller's own fragments they match to the letter: `Dr` is not found in `Dr.`, nor `Oslo` in
`Oslo,`. Raw text is cut by the tagger, so there they match as any rule does. Only labels spelled
like `B-PER` have a prefix and a type. Nothing here may change.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from .base import Gaps, Labels, Rule
from .kinds import KINDS, SameWordRule
from .phrases import folded
from .text import Offsets, TextRule

# Runs over one letter for each character of the text: a(lphabetic), d(igit), m(ark), and so on.
_WORD = re.compile(
    r"""
    (?:[as]m*\.){2,}(?![asd])           # U.S.
    | (?<=[asdm.])'s(?![asdm])          # the 's of John's
    | [asd][asdm]*
      (?: (?: - | '(?!s(?![asdm])) | (?<=d)[.,](?=d) ) [asd][asdm]* )*   # Jean-Paul, O'Neil, 3.5
    | [^\ ]m*
    """,
    re.VERBOSE,
)
_SIGNS = dict(zip("sS-\u2010\u2011'\u2019.,", "ss---''.,", strict=True))


class _AsSpelled(Rule):
    def _marks(self, labels: Labels) -> Labels:
        return labels


class _TextRule(_AsSpelled, TextRule):
    def stretches(self, fragments: Sequence[str], gaps: Gaps = None) -> Offsets:
        if gaps is not None:
            return super().stretches(fragments, gaps)
        found = list(self._literal(fragments))
        if not self.offset:
            return found
        squares = ((stop - 1 if self.offset > 0 else start) + self.offset for start, stop in found)
        return [(square, square + 1) for square in squares if 0 <= square < len(fragments)]

    def _literal(self, fragments: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Each match's start and stop. Phrases are taken from the left, the longest first."""
        if self.regex:
            yield from ((i, i + 1) for i, f in enumerate(fragments) if self.regex.occurs_in(f))
            return
        words, taken = [_words(text, self.ignore_case) for text in fragments], 0
        phrases, firsts, longest = self._listed
        for start, first in enumerate(words):
            if start < taken or not first or first[0] not in firsts:
                continue
            phrase: tuple[str, ...] = ()
            for stop, more in enumerate(words[start : start + longest], start + 1):
                phrase += more
                if more and phrase in phrases:
                    taken = stop
            if taken > start:
                yield start, taken

    @cached_property
    def _listed(self) -> tuple[set[tuple[str, ...]], set[str], int]:
        """The phrases, their first words, and the length of the longest."""
        phrases = {_words(phrase, self.ignore_case) for phrase in self.words}
        return phrases, {phrase[0] for phrase in phrases if phrase}, max(map(len, phrases))


class _SameWordRule(_AsSpelled, SameWordRule):
    def _compared(self, fragments: Sequence[str], gaps: Gaps) -> Sequence[int]:
        if gaps is not None or self.regex is None:
            return super()._compared(fragments, gaps)
        return [i for i, text in enumerate(fragments) if self.regex.occurs_in(text)]


@lru_cache(maxsize=1 << 15)
def _words(text: str, ignore_case: bool) -> tuple[str, ...]:
    text = folded(text, ignore_case)
    kinds = "".join(map(_kind, text))
    return tuple(text[slice(*match.span())] for match in _WORD.finditer(kinds))


def _kind(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isspace() or character in "\u200b\ufeff":
        return " "
    category = unicodedata.category(character)
    if category[0] == "M" or (category in ("Cf", "Sk") and not character.isascii()):
        return "m"
    if unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA")):
        return "x"
    return {"L": "a", "N": "d"}.get(category[0], "x")


FORMAT_1_KINDS: dict[str, type[Rule]] = KINDS | {"text": _TextRule, "same_word": _SameWordRule}
