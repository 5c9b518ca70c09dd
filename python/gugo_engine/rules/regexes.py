"""Users' regular expressions on text: read as `re` reads them, and run under a time limit."""

import functools
import re
import warnings
from typing import Any

from ..clues.grammar.expressions import Expression, Repeat, Series, Symbol
from ..errors import InputError
from .regex_syntax import Test, compiled, parse

# Processor time for one search: 100,000 times what a word needs, and more for a long text.
_SECONDS, _SECONDS_A_CHARACTER = 0.5, 1e-5
# `regex` writes a counted repeat out when it compiles, at about a second a million.
_MOST_UNROLLED = 200_000


class Regex:
    """`owner` is what an error calls the rule. Raises what `re.compile` does, and FutureWarning."""

    def __init__(self, pattern: str, ignore_case: bool, owner: str) -> None:
        self.pattern, self._ignore_case, self.owner = pattern, ignore_case, owner
        with warnings.catch_warnings():
            # Python only warns of `[[:alpha:]]`, and then matches something else.
            warnings.simplefilter("error", FutureWarning)
            self.parsed = parse(re.compile(pattern, re.IGNORECASE if ignore_case else re.NOFLAG))
        if self.parsed.unrolled > _MOST_UNROLLED + len(pattern):
            raise ValueError(f"its counted repeats pass the limit of {_MOST_UNROLLED:,} characters")
        self._compiled = compiled(self.parsed.source)
        # Reading the clock costs ten times a short search, and words recur.
        self.occurs_in = functools.lru_cache(maxsize=1 << 15)(self._occurs_in)

    def __reduce__(self) -> tuple[Any, ...]:
        return Regex, (self.pattern, self._ignore_case, self.owner)

    def _occurs_in(self, text: str) -> bool:
        return self._timed(self._compiled.search, text) is not None

    def matches_whole(self, text: str) -> bool:
        return self._timed(self._compiled.fullmatch, text) is not None

    def find_all(self, text: str) -> list[tuple[int, int]]:
        def spans(text: str, **options: Any) -> list[tuple[int, int]]:
            return [match.span() for match in self._compiled.finditer(text, **options)]

        return list(self._timed(spans, text))

    def _timed(self, search: Any, text: str) -> Any:
        seconds = _SECONDS + _SECONDS_A_CHARACTER * len(text)
        try:
            return search(text, timeout=seconds, concurrent=False)
        except TimeoutError:
            raise InputError(
                f"{self.owner}: /{self.pattern}/ passed the time limit of {seconds:.1f} s on"
                f" {text[:60]!r}. Rewrite it so that no repeat can match the same text in two ways"
            ) from None

    @functools.cached_property
    def needs_space(self) -> bool:
        """Whether every match holds white space."""
        return _needs_space(self.parsed.outline)


def _needs_space(expression: Expression[Test]) -> bool:
    if isinstance(expression, Symbol):
        test = expression.value
        return not test.anchor and _takes_only_space(test.source)
    if isinstance(expression, Repeat):
        return expression.least > 0 and _needs_space(expression.item)
    return (any if isinstance(expression, Series) else all)(map(_needs_space, expression.items))


@functools.lru_cache(maxsize=1024)
def _takes_only_space(source: str) -> bool:
    test = compiled(source)
    if not test.search(" \t\n\xa0"):
        return False
    return not any(test.match(c) for c in map(chr, range(0x10000)) if not c.isspace())
