"""A grammar's pattern, read into an expression.

choice = series ("|" series)*
series = (atom [repeat])+
atom   = name | "." | "<" name ">" | "[" name+ "]" | "[^" (name | "<" name ">")+ "]"
         | "(" choice ")"
repeat = "*" | "+" | "?" | "{m}" | "{m,}" | "{m,n}"
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError
from .expressions import MAX_SYMBOLS, Choice, Expression, Repeat, Series, Symbol, size

# Each level of brackets takes a few frames of Python's stack, which holds 1,000.
MAX_DEPTH = 50

_BARE = r"[^\s.\[\]()|*+?{}<>'][^\s.\[\]()|*+?{}<>]*"
_TOKEN = re.compile(rf"(?P<name>'(?:[^']|'')*+'|{_BARE})|(?P<counts>{{[^{{}}]*}})|\[\^|\S")
_COUNTS = re.compile(r"{\s*([0-9]{1,18})\s*(?:(,)\s*([0-9]{1,18})?\s*)?}")
_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class Name(NamedTuple):
    """A label, or with `is_type` a span type, and where it stands in the pattern."""

    text: str
    at: int
    is_type: bool = False


@dataclass(frozen=True)
class OneOf:
    """One label among `names`, or with `negated` any other."""

    names: tuple[Name, ...]
    negated: bool = False


Term = OneOf | Name  # A bare Name is a whole span.


class _Token(NamedTuple):
    kind: str  # "name", "counts", the mark itself, or "" at the end
    text: str
    at: int


def parse(pattern: str) -> Expression[Term]:
    return _Parser(pattern).whole()


def quoted(name: str) -> str:
    """`name` as a pattern writes it."""
    bare = re.fullmatch(_BARE, name) and not name.startswith("^")
    return name if bare else "'" + name.replace("'", "''") + "'"


def fault(pattern: str, at: int, problem: str) -> InputError:
    """An error that points at `pattern[at]`, on one line."""
    start = pattern.rfind("\n", 0, at) + 1
    line = pattern.count("\n", 0, at) + 1
    place = f"line {line}, " * ("\n" in pattern.rstrip()) + f"column {at - start + 1}"
    rest = pattern[at : at + 20].partition("\n")[0]
    shown = f"at {rest!r}" if rest else "its end"
    return InputError(f"Grammar pattern, {place} ({shown}): {problem}")


class _Parser:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._tokens = _TOKEN.finditer(pattern)
        self._symbols = 0  # so far, with repeats written out
        self._next = self._read()

    def _read(self) -> _Token:
        match = next(self._tokens, None)
        if match is None:
            return _Token("", "", len(self._pattern.rstrip()))
        if match[0] == "'":
            raise fault(self._pattern, match.start(), "this quote is never closed")
        return _Token(match.lastgroup or match[0], match[0], match.start())

    def _take(self) -> _Token:
        token, self._next = self._next, self._read()
        return token

    def _fault(self, token: _Token, problem: str) -> InputError:
        return fault(self._pattern, token.at, problem)

    def _close(self, opening: _Token, mark: str, expected: str) -> None:
        if not self._next.kind:
            raise self._fault(opening, f"this {opening.text} has no {mark}")
        if self._next.kind != mark:
            raise self._unexpected(expected)
        self._take()

    def _unexpected(self, expected: str) -> InputError:
        mend = ". A label that holds this mark goes in single quotes" * (
            self._next.kind not in ("", "name")
        )
        return self._fault(self._next, f"expected {expected}{mend}")

    def _count(self, token: _Token, symbols: int) -> None:
        self._symbols += symbols
        if self._symbols > MAX_SYMBOLS:
            raise self._fault(
                token,
                f"with its repeats written out, the pattern passes the limit of {MAX_SYMBOLS:,}"
                " labels. Use * or +, and a Count for how many",
            )

    def whole(self) -> Expression[Term]:
        expression = self._choice(0)
        if self._next.kind:
            raise self._fault(self._next, "this ) has no (")
        return expression

    def _choice(self, depth: int) -> Expression[Term]:
        items = [self._series(depth)]
        while self._next.kind == "|":
            self._take()
            items.append(self._series(depth))
        return items[0] if len(items) == 1 else Choice(tuple(items))

    def _series(self, depth: int) -> Expression[Term]:
        items = [self._repeated(depth)]
        while self._next.kind not in ("", "|", ")"):
            items.append(self._repeated(depth))
        return items[0] if len(items) == 1 else Series(tuple(items))

    def _repeated(self, depth: int) -> Expression[Term]:
        item = self._atom(depth)
        if self._next.kind not in (*_REPEATS, "counts", "{"):
            return item
        token = self._take()
        repeat = Repeat(item, *(_REPEATS.get(token.kind) or self._counts(token)))
        if repeat.copies > 1:
            self._count(token, (repeat.copies - 1) * size(item))
        if self._next.kind in (*_REPEATS, "counts"):
            raise self._fault(self._next, "a repeat of a repeat needs brackets, as in (A+)?")
        return repeat

    def _counts(self, token: _Token) -> tuple[int, int | None]:
        match = _COUNTS.fullmatch(token.text)
        if match is None:
            raise self._fault(token, "write a counted repeat as {2}, {2,} or {2,5}")
        least = int(match[1])
        most = int(match[3]) if match[3] else None if match[2] else least
        if most is not None and most < least:
            raise self._fault(token, "the smaller number goes first")
        return least, most

    def _atom(self, depth: int) -> Expression[Term]:
        token = self._next
        if token.kind == "(":
            if depth == MAX_DEPTH:
                raise self._fault(token, f"brackets pass the limit of {MAX_DEPTH} levels")
            self._take()
            inner = self._choice(depth + 1)
            self._close(token, ")", ")")
            return inner
        if token.kind == ".":
            self._count(self._take(), 1)
            return Symbol(OneOf((), negated=True))
        if token.kind in ("[", "[^"):
            return Symbol(self._set())
        if token.kind in _REPEATS:
            raise self._fault(token, f"nothing to repeat; for any labels, write .{token.text}")
        name = self._name("a label, <TYPE>, a dot, [ or (")
        return Symbol(name if name.is_type else OneOf((name,)))

    def _set(self) -> OneOf:
        opening = self._take()
        names = [self._name("a label")]
        while self._next.kind in ("name", "<"):
            names.append(self._name("a label"))
        self._close(opening, "]", "a label or ]")
        for name in names:
            if name.is_type and opening.kind == "[":
                problem = "[ ] is one label; for a choice of spans, write (<A> | <B>)"
                raise fault(self._pattern, name.at, problem)
        return OneOf(tuple(names), negated=opening.kind == "[^")

    def _name(self, expected: str) -> Name:
        opening = self._take() if self._next.kind == "<" else None
        if self._next.kind != "name":
            raise self._unexpected("a span type" if opening else expected)
        token = self._take()
        self._count(token, 1)
        if opening:
            self._close(opening, ">", "> after the span type")
        text = token.text[1:-1].replace("''", "'") if token.text[0] == "'" else token.text
        return Name(text, token.at, is_type=opening is not None)
