"""Users' regular expressions on text: read as Python's `re` reads them, run under a time limit.

`re` has no time limit. The `regex` package has one, but reads some patterns otherwise: its `\\w`
takes combining marks, and `a{e}` is a fuzzy match. So `re` parses the pattern, and the tree is
written out again in a form that means the same to `regex`.
"""

import functools
import importlib
import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import regex

from ..clues.grammar.expressions import Choice, Expression, Repeat, Series, Symbol
from ..errors import InputError

_parser = importlib.import_module("re._parser")  # It has no public name, and no type stubs.

# Processor time for one search: 100,000 times what a word needs, and more for a long text.
_SECONDS, _SECONDS_A_CHARACTER = 0.5, 1e-5
# `regex` writes a counted repeat out when it compiles, at about a second a million.
_MOST_UNROLLED = 200_000

_CATEGORIES = {  # As Unicode and as ASCII.
    "DIGIT": (r"\p{Nd}", "0-9"),
    "SPACE": (r"\s\x1c-\x1f", r"\t-\r\x20"),
    "WORD": (r"\p{L}\p{N}_", "0-9A-Za-z_"),
}
_ANCHORS = {
    "AT_BEGINNING": "^",
    "AT_BEGINNING_STRING": r"\A",
    "AT_END": "$",
    "AT_END_STRING": r"\Z",
    "AT_BOUNDARY": r"\b",
    "AT_NON_BOUNDARY": r"\B",
}
_BOUNDARIES = {
    r"\b": "(?:(?<={0})(?!{0})|(?<!{0})(?={0}))",
    r"\B": "(?:(?<={0})(?={0})|(?<!{0})(?!{0}))",
}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


class Test(NamedTuple):
    """A pattern for one character or, if it is an `anchor`, for the place between two."""

    source: str
    anchor: bool = False
    blank: bool = False  # It takes nothing but white space.


ANYTHING: Expression[Test] = Repeat(Symbol(Test("(?s:.)")))


class Regex:
    """`owner` is what an error calls the rule. Raises what `re.compile` does, and FutureWarning.

    `outline` is a regular expression in the strict sense that matches whatever this one does. It
    matches nothing more if `exact`, that is, without lookarounds, backreferences or atomic groups.
    """

    def __init__(self, pattern: str, ignore_case: bool, owner: str) -> None:
        self.pattern, self._ignore_case, self.owner = pattern, ignore_case, owner
        flags = re.IGNORECASE if ignore_case else re.NOFLAG
        with warnings.catch_warnings():
            # Python only warns of `[[:alpha:]]`, and then matches something else.
            warnings.simplefilter("error", FutureWarning)
            re.compile(pattern, flags)
            tree = _parser.parse(pattern, flags)
        writer = _Writer()
        source, self.outline = writer.series(tree, tree.state.flags, 1)
        self.exact = writer.exact
        self._compiled = compiled(source)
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
        return _needs_space(self.outline)


def compiled(source: str) -> "regex.Pattern[str]":
    """Version 1 has nested sets. Its full case folding is turned off, as `re` has none."""
    return regex.compile(f"(?-f){source}", regex.VERSION1)


def _needs_space(expression: Expression[Test]) -> bool:
    if isinstance(expression, Symbol):
        return expression.value.blank
    if isinstance(expression, Repeat):
        return expression.least > 0 and _needs_space(expression.item)
    return (any if isinstance(expression, Series) else all)(map(_needs_space, expression.items))


class _Writer:
    """Each method gives a part of `re`'s tree as a pattern for `regex`, and its outline."""

    def __init__(self) -> None:
        self.exact = True
        self._unrolled = 0

    def series(self, items: Iterable[Any], flags: int, copies: int) -> tuple[str, Expression[Test]]:
        parts = [self._item(str(kind), value, flags, copies) for kind, value in items]
        return "".join(source for source, _ in parts), Series(tuple(part for _, part in parts))

    def _item(self, kind: str, value: Any, flags: int, copies: int) -> tuple[str, Expression[Test]]:
        self._unrolled += copies - 1
        if self._unrolled > _MOST_UNROLLED:
            raise ValueError(f"its counted repeats pass the limit of {_MOST_UNROLLED:,} characters")
        if kind in ("LITERAL", "NOT_LITERAL", "ANY", "IN", "AT"):
            test = _anchor(str(value), flags) if kind == "AT" else _character(kind, value, flags)
            return test.source, Symbol(test)
        if kind == "SUBPATTERN":
            group, added, removed, items = value
            removed |= re.ASCII if added & re.UNICODE else 0
            source, outline = self.series(items, (flags | added) & ~int(removed), copies)
            return f"({source})" if group else f"(?:{source})", outline
        if kind == "BRANCH":
            parts = [self.series(items, flags, copies) for items in value[1]]
            sources, outlines = zip(*parts, strict=True)
            return f"(?:{'|'.join(sources)})", Choice(outlines)
        self.exact &= kind in ("MAX_REPEAT", "MIN_REPEAT")
        if kind in _REPEATS:
            least, most, items = value
            most = None if most == _parser.MAXREPEAT else most
            source, outline = self.series(items, flags, copies * (least + (least != most) or 1))
            counts = f"{{{least},{'' if most is None else most}}}{_REPEATS[kind]}"
            return f"(?:{source}){counts}", Repeat(outline, least, most)
        if kind == "ATOMIC_GROUP":
            source, outline = self.series(value, flags, copies)
            return f"(?>{source})", outline
        if kind in ("ASSERT", "ASSERT_NOT"):
            opening = "(?" + "<" * (value[0] < 0) + ("=" if kind == "ASSERT" else "!")
            return f"{opening}{self.series(value[1], flags, copies)[0]})", Series(())
        if kind == "GROUPREF":
            return _cased(rf"\g<{value}>", flags), ANYTHING
        if kind == "GROUPREF_EXISTS":
            yes, no = (self.series(items or (), flags, copies) for items in value[1:])
            return f"(?({value[0]}){yes[0]}|{no[0]})", Choice((yes[1], no[1]))
        if kind == "FAILURE":
            return "(?!)", Series(())
        raise ValueError(f"{kind} is not supported")


def _cased(source: str, flags: int) -> str:
    return f"(?i:{source})" if flags & re.IGNORECASE else source


def _category(name: str, flags: int) -> str:
    ranges = _CATEGORIES[name.rpartition("_")[2]][bool(flags & re.ASCII)]
    return f"[^{ranges}]" if "_NOT_" in name else f"[{ranges}]"


def _anchor(name: str, flags: int) -> Test:
    mark = _ANCHORS[name]
    if mark in _BOUNDARIES:
        return Test(_BOUNDARIES[mark].format(_category("WORD", flags)), anchor=True)
    return Test(f"(?m:{mark})" if flags & re.MULTILINE else mark, anchor=True)


def _character(kind: str, value: Any, flags: int) -> Test:
    if kind == "ANY":
        return Test("(?s:.)" if flags & re.DOTALL else ".")
    items = [(str(k), v) for k, v in value] if kind == "IN" else [("LITERAL", value)]
    negated = kind == "NOT_LITERAL" or items[0][0] == "NEGATE"
    ranges = [(v, v) if k == "LITERAL" else v for k, v in items if k in ("LITERAL", "RANGE")]
    categories = [str(v) for k, v in items if k == "CATEGORY"]
    if flags & re.IGNORECASE:
        ranges += _other_cases(tuple(ranges), flags & re.ASCII)
    inside = "".join(rf"\U{low:08x}" + rf"-\U{high:08x}" * (high > low) for low, high in ranges)
    inside += "".join(_category(name, flags) for name in categories)
    blank = set(categories) <= {"CATEGORY_SPACE"} and all(
        chr(code).isspace() for low, high in ranges for code in range(low, high + 1)
    )
    bare = kind == "LITERAL" and len(ranges) == 1  # `regex` joins such into strings, which is fast.
    source = regex.escape(chr(value)) if bare else f"[{'^' * negated}{inside}]"
    return Test(source, blank=blank and not negated)


@functools.lru_cache(maxsize=1024)
def _other_cases(ranges: tuple[tuple[int, int], ...], flags: int) -> list[tuple[int, int]]:
    """The further characters that `re` takes for these where it ignores case."""
    inside = "".join(rf"\U{low:08x}-\U{high:08x}" for low, high in ranges)
    found = re.findall(f"[{inside}]", _cased_characters(), flags | re.IGNORECASE) if ranges else []
    return [(c, c) for c in map(ord, found) if not any(low <= c <= high for low, high in ranges)]


@functools.cache
def _cased_characters() -> str:
    """Unicode has none past its first two planes."""
    return "".join(c for c in map(chr, range(0x20000)) if c.lower() != c or c.upper() != c)
