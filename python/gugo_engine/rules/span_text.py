"""Match a regular expression against many stretches of words at once, a word at a time.

Trying each stretch by itself costs the square of the length. Here a stretch's `Progress` is the
state of the expression's automaton, built as the text calls for it, so stretches that began at
different words and have the same future merge. Only where the expression is not regular does
the progress hold the text too, for the expression itself to judge.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ..clues.grammar.expressions import MAX_SYMBOLS, Positions, Series, members, size
from .regex_syntax import ANYTHING, compiled
from .regexes import Regex
from .separators import left_trimmed, right_trimmed


class Way(NamedTuple):
    """One way to read a stretch so far: the automaton's state, and the character last read."""

    state: int
    last: str = ""
    text: str = ""
    as_typed: bool = False  # Words that touch are read with no space between.


class Progress(NamedTuple):
    """Whether a stretch `matches`, and the `ways` in which it may go on to the next word."""

    matches: bool
    ways: frozenset[Way]


class SpanText:
    """A stretch matches if any way of reading it does.

    The words are joined by single spaces. Unless `exact`, the separators that cling to its first
    and last words may be left out, and words that touched in raw text may be read as they were.
    """

    def __init__(self, regex: Regex, exact: bool = False) -> None:
        outline = regex.parsed.outline
        small = size(outline) <= MAX_SYMBOLS
        self._judge = None if small and regex.parsed.regular else regex
        self._exact = exact
        self._positions = Positions(outline if small else Series((ANYTHING,)))
        tests = set(self._positions.values.values())
        self._tests = {test: compiled(test.source) for test in tests}
        self._looks_back = any(test.anchor and len(test.source) > 2 for test in tests)
        self._step = functools.lru_cache(maxsize=1 << 14)(self._new_step)
        # Progress that holds its own text seldom recurs, and is large.
        self.recurs = self._judge is None
        self.after = functools.lru_cache(maxsize=self.recurs << 15)(self._after)

    def _after(self, progress: Progress | None, word: str, touches_next: bool = False) -> Progress:
        """The stretch with one more word; None is no stretch yet."""
        if progress is None:
            spaced = Way(self._positions.start)
            ways = [spaced] if self._exact else [spaced, spaced._replace(as_typed=True)]
            starts = [word] if self._exact else left_trimmed(word)
            readings = [(way, text) for way in ways for text in starts]
        else:
            readings = [(way, word) for way in progress.ways]
        matches = any(
            self._ends(self._read(way, end))
            for way, text in readings
            for end in ([text] if self._exact else right_trimmed(text))
        )
        grown = (
            self._read(way, text if way.as_typed and touches_next else f"{text} ")
            for way, text in readings
        )
        return Progress(matches, frozenset(way for way in grown if way.state))

    def _read(self, way: Way, text: str) -> Way:
        state, last = way.state, way.last
        for character in text:
            if not state:
                break
            state = self._step(state, last, character)
            last = character if self._looks_back else " "
        return Way(state, last, way.text + text if self._judge else "", way.as_typed)

    def _ends(self, way: Way) -> bool:
        may_end = bool(self._step(way.state, way.last, ""))
        return may_end and (self._judge is None or self._judge.matches_whole(way.text))

    def _new_step(self, state: int, last: str, character: str) -> int:
        """The state after `character`; for "", whether the text may end. Anchors read nothing."""
        positions, window = self._positions, last + character
        after, tried = 0, positions.END
        while waiting := state & ~tried:
            tried |= waiting
            for position in members(waiting):
                test = positions.values[position]
                if test.anchor and self._tests[test].match(window, len(last)):
                    state |= positions.follow[position]
                elif not test.anchor and self._tests[test].match(character):
                    after |= positions.follow[position]
        return after if character else state & positions.END


def readings(
    words: Sequence[str], gaps: Sequence[str], exact: bool, regex: Regex | None
) -> list[str]:
    """The texts of one stretch that `SpanText` would try and `regex` matches, the whole one first.

    With no regex to choose between them, words that touched are read only as they were typed.
    """
    spaced = " ".join(words)
    typed = words[0] + "".join(" " * bool(g) + w for g, w in zip(gaps[1:], words[1:], strict=True))
    texts = [spaced]
    if not exact:
        lefts = [len(words[0]) - len(word) for word in left_trimmed(words[0])]
        rights = [len(words[-1]) - len(word) for word in right_trimmed(words[-1])]
        wholes = dict.fromkeys([typed, spaced] if regex else [typed])
        texts = [text[a : len(text) - b] for text in wholes for a in lefts for b in rights]
    return [text for text in texts if regex is None or regex.matches_whole(text)]
