"""Match a regular expression against many stretches of words at once, a word at a time.

Trying each stretch by itself costs the square of the length. Here a stretch's `Progress` is the
state of the expression's automaton, built as the text calls for it, so stretches that began at
different words and have the same future merge. Only where the automaton is not exact does the
progress hold the text too, for the expression itself to judge.
"""

import functools
from typing import NamedTuple

from ..clues.grammar.expressions import MAX_SYMBOLS, Positions, Series, members, size
from .regexes import ANYTHING, Regex, compiled


class Progress(NamedTuple):
    """A stretch of words so far. `state` is for the word after the next space; 0 is hopeless."""

    matches: bool
    state: int
    text: str = ""


class SpanText:
    def __init__(self, regex: Regex) -> None:
        small = size(regex.outline) <= MAX_SYMBOLS
        self._judge = None if small and regex.exact else regex
        self._positions = Positions(regex.outline if small else Series((ANYTHING,)))
        tests = set(self._positions.values.values())
        self._tests = {test: compiled(test.source) for test in tests}
        self._looks_back = any(test.anchor and len(test.source) > 2 for test in tests)
        self._step = functools.lru_cache(maxsize=1 << 14)(self._new_step)
        self.exact = self._judge is None
        # Progress that holds its own text seldom recurs, and is large.
        self.after = functools.lru_cache(maxsize=self.exact << 15)(self._after)

    def _after(self, progress: Progress | None, word: str) -> Progress:
        """The stretch with one more word; None is no stretch yet."""
        state, last = (self._positions.start, "") if progress is None else (progress.state, " ")
        for character in word:
            if not state:
                break
            state = self._step(state, last, character)
            last = character if self._looks_back else " "
        matches, state = bool(self._step(state, last, "")), self._step(state, last, " ")
        if self._judge is None:
            return Progress(matches, state)
        text = word if progress is None else f"{progress.text} {word}"
        return Progress(matches and self._judge.matches_whole(text), state, text if state else "")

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
