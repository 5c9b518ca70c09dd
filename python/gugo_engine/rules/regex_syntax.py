"""Reads a Python regular expression, for the `regex` package and for an automaton.

`re` has no time limit. `regex` has one, but reads some patterns otherwise: its `\\w` takes
combining marks, and `a{e}` is a fuzzy match. So a pattern is cut into tokens, and each is written
out again in a form that means the same to `regex`. Only patterns that `re` has compiled come here,
so none has a mistake to report.
"""

import functools
import re
from typing import NamedTuple

import regex

from ..clues.grammar.expressions import Choice, Expression, Repeat, Series, Symbol

_CHARACTER = r"\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|[0-7]{3}|0[0-7]?|.)|."
_TOKEN = re.compile(
    rf"""
    (?P<idle> \(\?\#(?:\\.|[^)\\])*\) | \(\?[aimsux]+\) )  # A comment, or flags already applied.
    | (?P<reference> \(\?P=[^)]+\) | \\(?![0-7]{{3}})[1-9][0-9]? )
    | (?P<group> \( (?: \? (?: P<[^>]+> | <?[=!] | > | \([^)]+\)
                            | (?P<on>[aimsux]*) -? (?P<off>[imsx]*) : ) )? )
    | (?P<repeat> (?P<counts> [*+?] | \{{(?:[0-9]+|[0-9]*,[0-9]*)\}} ) (?P<manner> [?+]? ) )
    | (?P<anchor> [$^] | \\[AZzbB] )
    | (?P<character> \[\^?\]?(?:\\.|[^]\\])*\] | {_CHARACTER} )
    """,
    re.VERBOSE | re.DOTALL,
)
_SET_MEMBER = re.compile(rf"({_CHARACTER})(?:-({_CHARACTER}))?", re.DOTALL)
_LAYOUT = re.compile(r"(?:[ \t-\r]|#.*)*")  # What the flag `x` ignores.

_FLAGS = {"a": re.A, "i": re.I, "m": re.M, "s": re.S, "u": re.U, "x": re.X}
_COUNTS = {"*": "{0,}", "+": "{1,}", "?": "{0,1}"}
_CLASSES = {  # As Unicode and as ASCII.
    r"\d": (r"\p{Nd}", "0-9"),
    r"\s": (r"\s\x1c-\x1f", r"\t-\r\x20"),
    r"\w": (r"\p{L}\p{N}_", "0-9A-Za-z_"),
}
_BOUNDARIES = {
    r"\b": "(?:(?<={0})(?!{0})|(?<!{0})(?={0}))",
    r"\B": "(?:(?<={0})(?={0})|(?<!{0})(?!{0}))",
}


class Test(NamedTuple):
    """A pattern for one character or, if it is an `anchor`, for the place between two."""

    source: str
    anchor: bool = False


ANYTHING: Expression[Test] = Repeat(Symbol(Test("(?s:.)")))


class Parsed(NamedTuple):
    """A pattern, or a part of one.

    `outline` is a regular expression in the strict sense that matches whatever `source` does. It
    matches nothing more if `regular`: without lookarounds, backreferences or atomic groups.
    """

    source: str
    outline: Expression[Test]
    regular: bool = True
    unrolled: int = 1  # The number of tests, once each counted repeat is written out.


def parse(pattern: re.Pattern[str]) -> Parsed:
    return _branches(pattern.pattern, 0, pattern.flags)[0]


def compiled(source: str) -> "regex.Pattern[str]":
    """Version 1 has nested sets. Its full case folding is turned off, as `re` has none."""
    return regex.compile(f"(?-f){source}", regex.VERSION1)


def _branches(text: str, at: int, flags: int) -> tuple[Parsed, int]:
    """The alternatives from `at` to the end of their group, and where the pattern goes on."""
    branches: list[list[Parsed]] = [[]]
    while token := _next_token(text, at, flags):
        at, items = token.end(), branches[-1]
        if token[0] == ")":
            break
        if token[0] == "|":
            branches.append([])
        elif token["group"]:
            inside, at = _branches(text, at, _flags_inside(token, flags))
            items.append(_group(token[0], inside))
        elif token["repeat"]:
            items.append(_repeat(items.pop(), token["counts"], token["manner"]))
        elif token["reference"]:
            source = f"(?i:{token[0]})" if flags & re.IGNORECASE else f"(?:{token[0]})"
            items.append(Parsed(source, ANYTHING, regular=False))
        elif not token["idle"]:
            source = (_anchor if token["anchor"] else _character)(token[0], flags)
            items.append(Parsed(source, Symbol(Test(source, bool(token["anchor"])))))
    parts = [item for items in branches for item in items]
    return Parsed(
        "|".join("".join(item.source for item in items) for items in branches),
        Choice(tuple(Series(tuple(item.outline for item in items)) for items in branches)),
        all(part.regular for part in parts),
        sum(part.unrolled for part in parts),
    ), at


def _next_token(text: str, at: int, flags: int) -> re.Match[str] | None:
    layout = _LAYOUT.match(text, at) if flags & re.VERBOSE else None
    return _TOKEN.match(text, layout.end() if layout else at)


def _flags_inside(opening: re.Match[str], flags: int) -> int:
    on, off = (sum(_FLAGS[letter] for letter in set(opening[key] or "")) for key in ("on", "off"))
    return (flags | on) & ~(off | (re.ASCII.value if on & re.UNICODE else 0))


def _group(opening: str, inside: Parsed) -> Parsed:
    if opening.endswith(":"):  # Its flags are already written into each of its tokens.
        opening = "(?:"
    group = inside._replace(source=f"{opening}{inside.source})")
    if opening.endswith(("=", "!")):
        return group._replace(outline=Series(()), regular=False)
    if opening.endswith(")"):  # A condition may lack its second branch.
        return group._replace(outline=Repeat(inside.outline, 0, 1), regular=False)
    return group._replace(regular=inside.regular and opening != "(?>")


def _repeat(item: Parsed, counts: str, manner: str) -> Parsed:
    limits = _COUNTS.get(counts, counts)[1:-1].split(",")
    least, most = int(limits[0] or 0), int(limits[-1]) if limits[-1] else None
    return Parsed(
        f"{item.source}{{{least},{limits[-1]}}}{manner}",
        Repeat(item.outline, least, most),
        item.regular and manner != "+",
        item.unrolled * (least + (least != most) or 1),
    )


def _anchor(token: str, flags: int) -> str:
    if token in _BOUNDARIES:
        return _BOUNDARIES[token].format(_member(r"\w", flags))
    return f"(?m:{token})" if flags & re.MULTILINE else token


@functools.lru_cache(maxsize=1024)
def _character(token: str, flags: int) -> str:
    if token == ".":
        return "(?s:.)" if flags & re.DOTALL else "."
    if token.startswith("["):
        opening = "[^" if token[1] == "^" else "["
        members = _SET_MEMBER.findall(token[len(opening) : -1])
        ranges = ("-".join(_member(end, flags) for end in ends if end) for ends in members)
        source = f"{opening}{''.join(ranges)}]"
    else:
        source = _member(token, flags)
    if not flags & re.IGNORECASE:
        return source
    # The two libraries pair some letters differently, such as the Turkish i, so `re` is asked.
    wanted = set(re.findall(token, _cased_characters(), flags & (re.IGNORECASE | re.ASCII)))
    found = set(compiled(source).findall(_cased_characters()))
    added, removed = ("".join(sorted(differing)) for differing in (wanted - found, found - wanted))
    return f"[[{source}{added}]--[{removed}]]" if removed else f"[{source}{added}]"


def _member(token: str, flags: int) -> str:
    """One character or a class such as `\\w`, in a form that may also stand inside a set."""
    if token.lower() in _CLASSES:
        ranges = _CLASSES[token.lower()][bool(flags & re.ASCII)]
        return f"[{ranges}]" if token.islower() else f"[^{ranges}]"
    if len(token) > 1 and token[1].isascii() and token[1].isalnum():  # Such as \n, \x41 or \101.
        return rf"\x{int(token[1:], 8):02x}" if token[1].isdigit() else token
    return token[-1] if token[-1].isalnum() else rf"\U{ord(token[-1]):08x}"


@functools.cache
def _cased_characters() -> str:
    """Unicode has none past its first two planes."""
    return "".join(c for c in map(chr, range(0x20000)) if c.lower() != c or c.upper() != c)
