"""What the offsets of a file's spans count, and the spans that they then give.

spaCy and Prodigy count characters (code points), as Label Studio does today. doccano and early
Label Studio count as a browser does: an emoji is two UTF-16 units, and CR LF may be one. A file
seldom says which it holds, so its spans must: by the text that they quote, or else by falling on
the edges of words in one reading alone. Any other file is refused.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from ..errors import InputError
from .records import Layout, option, shown

UNITS = ("characters", "utf-16", "utf-8", "graphemes", "tokens")
_MOST_SLIPS = 0.05  # The share of spans that annotators may have marked carelessly.
# Scripts that write words or particles together give no sign of where a span may end.
_LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{LB=Complex_Context}]]"
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)\d", regex.VERSION1)


class Mark(NamedTuple):
    """A span as the file gives it."""

    start: int
    end: int
    kind: str | None  # None marks text whose label is unknown.
    quote: str = ""


class Marked(NamedTuple):
    """One sequence's marks, and the running text or the list of tokens that they may count."""

    line: int
    marks: list[Mark]
    text: str | None
    tokens: Sequence[str] | None


class Counting(NamedTuple):
    """One way to read offsets."""

    unit: str = "characters"
    crlf: bool = False  # Whether CR LF counts as one.
    inclusive: bool = False  # Whether the end is the last unit, not the one after it.

    @classmethod
    def parse(cls, option: str) -> "Counting":
        names = set(str(option).lower().replace(",", " ").split())
        units = names - {"crlf", "inclusive"}
        if len(units) > 1 or not units <= set(UNITS):
            expected = f"one of {', '.join(UNITS)}, and then any of crlf and inclusive"
            raise InputError(f"offsets: {option!r:.40} is not {expected}")
        return cls(units.pop() if units else "characters", "crlf" in names, "inclusive" in names)

    def __str__(self) -> str:
        return self.unit + ",crlf" * self.crlf + ",inclusive" * self.inclusive

    def place(self, mark: Mark, row: Marked) -> tuple[int, int] | None:
        """The mark's start and stop among the row's characters or tokens, if it fits there."""
        counted = row.tokens if self.unit == "tokens" else row.text
        if counted is None:
            return None
        start, stop = mark.start, mark.end + self.inclusive
        if isinstance(counted, str) and not _is_plain(counted):
            indices = _indices(counted, self)
            start, stop = indices.get(start, -1), indices.get(stop, -1)
        if not 0 <= start < stop <= len(counted):
            return None
        if mark.quote and _bare(mark.quote) != _bare("".join(counted[start:stop])):
            return None
        return start, stop

    def covered(self, mark: Mark, row: Marked) -> str | None:
        """The text that the mark covers, whatever it quotes."""
        if (place := self.place(mark._replace(quote=""), row)) is None:
            return None
        if self.unit == "tokens":
            return " ".join((row.tokens or ())[slice(*place)])
        return (row.text or "")[slice(*place)].strip()

    def offsets(self, text: str) -> list[int]:
        """The offset of each character, and of the text's end."""
        if self.unit == "utf-8":
            widths = [len(character.encode()) for character in text]
        elif self.unit == "graphemes":
            widths = [w for each in regex.findall(r"\X", text) for w in [0] * (len(each) - 1) + [1]]
        else:
            widths = [1 + (self.unit == "utf-16" and character > "\uffff") for character in text]
        for match in regex.finditer("\r\n", text) if self.crlf else ():
            widths[match.start()] = 0
        return [0, *accumulate(widths)]


_OF_TOOLS = [
    *(Counting(unit, crlf) for crlf in (False, True) for unit in ("characters", "utf-16")),
    Counting("tokens"),
]
_RARE = [*map(Counting, UNITS[2:]), *(Counting(unit, inclusive=True) for unit in UNITS)]


def placed(row: Marked, layout: Layout) -> list[tuple[int, int, str | None]]:
    """Each mark's start, stop and type. One that quotes its text may count in its own way."""
    own, given = Counting.parse(layout.offsets), layout.options.offsets
    alike = [way for way in _OF_TOOLS + _RARE if (way.unit == "tokens") == (own.unit == "tokens")]
    spans = []
    for mark in row.marks:
        ways = [own, *alike] if mark.quote and not given else [own]
        place = next(filter(None, (way.place(mark, row) for way in ways)), None)
        if place is None:
            raise _misfit(mark, row, own, layout)
        spans.append((*place, mark.kind))
    return spans


def find_counting(rows: Sequence[Marked], layout: Layout, known: bool) -> Counting:
    """The one reading that a file's spans allow. If its tool is `known` to count characters, that
    reading stands unless the spans speak against it."""
    quoted = [(mark, row) for row in rows for mark in row.marks if mark.quote]
    ways = _fitting(_OF_TOOLS, quoted) or _fitting(_RARE, quoted) or _OF_TOOLS
    rows = [row._replace(marks=[mark for mark in row.marks if not mark.quote]) for row in rows]
    rows = [row for row in rows if row.marks]
    for row in rows:
        flaws = {way: _flaws(way, row) for way in dict.fromkeys(_OF_TOOLS + ways)}
        best = [way for way in flaws if flaws[way] == min(flaws.values())]
        if not set(best) & set(ways):
            raise _ambiguous(row, ways[0], best[0], layout)
        ways = [way for way in ways if way in best]
    for row in () if known and ways[0] == Counting() else rows:
        for rival in ways[1:]:
            if any(rival.covered(mark, row) != ways[0].covered(mark, row) for mark in row.marks):
                raise _ambiguous(row, ways[0], rival, layout)
    spans = [row._replace(marks=[mark]) for row in rows for mark in row.marks]
    _check_rare_readings(spans, ways[0], layout)
    _check_shifted(spans, ways[0], layout)
    return ways[0]


def _fitting(ways: list[Counting], marks: list[tuple[Mark, Marked]]) -> list[Counting]:
    return [way for way in ways if all(way.place(mark, row) for mark, row in marks)]


def _flaws(way: Counting, row: Marked) -> tuple[int, int]:
    """How many marks do not fit the row, and how many edges lie in a word or beside a gap."""
    places = [way.place(mark, row) for mark in row.marks]
    text, ragged = row.text or "", 0
    for start, stop in filter(None, places) if way.unit != "tokens" else ():
        ragged += text[start].isspace() or _INSIDE_WORD.match(text, start) is not None
        ragged += text[stop - 1].isspace() or _INSIDE_WORD.match(text, stop) is not None
    return places.count(None), ragged


def _check_rare_readings(spans: Sequence[Marked], own: Counting, layout: Layout) -> None:
    """Scripts may count bytes or words, or include the end. A span may also truly end inside a
    word, so such a reading is never taken: it is named, if it leaves far fewer spans ragged."""
    ragged = [span for span in spans if any(_flaws(own, span))]
    if not ragged or own.unit == "tokens" or _end_before_one_suffix(ragged, own):
        return
    if 4 * len(ragged) >= 3 * len(spans):  # Counted in words, no span can be ragged.
        spans = [span._replace(tokens=(span.text or "").split()) for span in spans]
    for rival in _RARE:
        flawed = [span for span in spans if any(_flaws(rival, span))]
        if 4 * len(flawed) <= len(ragged) and not any(_flaws(rival, span)[0] for span in flawed):
            mended = (s for s in spans if any(_flaws(own, s)) and not any(_flaws(rival, s)))
            raise _ambiguous(next(mended), own, rival, layout)


def _check_shifted(spans: Sequence[Marked], way: Counting, layout: Layout) -> None:
    """Where a text was edited after it was annotated, spans run from one word into the next."""
    shifted = []
    for span in (span for span in spans if _flaws(way, span)[1] == 2):
        text, (start, stop) = span.text or "", way.place(span.marks[0], span) or (0, 0)
        cut = _INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, stop)
        if cut and any(map(str.isspace, text[start:stop])):
            shifted.append((span.line, text[start:stop]))
    if shifted and layout.options.labels:
        cases = ", ".join(f"{shown(text)} on line {line}" for line, text in shifted[:3])
        cause = f"spans seem shifted: {cases} ({len(shifted):,} in all); mend them"
        if len(shifted) > _MOST_SLIPS * len(spans):
            raise layout.fault(None, f"{cause}, or keep them with {option(f'offsets {way}')}")
        layout.warn(None, cause)


def _end_before_one_suffix(spans: Sequence[Marked], way: Counting) -> bool:
    """Whether different spans all stop before the same letter, as before a genitive's s."""
    names, following = set(), set()
    for span in spans:
        start, stop = way.place(span.marks[0], span) or (0, 0)
        names.add((span.text or "")[start:stop])
        following.add((span.text or "")[stop : stop + 1])
    return len(names) > 1 and len(following) == 1 and following.pop().isalpha()


def _ambiguous(row: Marked, one: Counting, other: Counting, layout: Layout) -> InputError:
    differing = (m for m in row.marks if one.covered(m, row) != other.covered(m, row))
    mark = next(differing, row.marks[0])
    first, second = (
        f"{shown(text) if (text := way.covered(mark, row)) else 'nothing'} if read as {way}"
        for way in (one, other)
    )
    cause = f"the offsets {mark.start} to {mark.end} give {first}, but {second}"
    return layout.fault(row.line, cause, "offsets")


def _misfit(mark: Mark, row: Marked, way: Counting, layout: Layout) -> InputError:
    found = way.covered(mark, row)
    cause = f"the offsets {mark.start} to {mark.end}, read as {way}, "
    if found is None:
        cause += "do not fit the text"
    else:
        cause += f"give {shown(found)}, but the span quotes {shown(mark.quote)}"
    return layout.fault(
        row.line, f"{cause}; mend them or, if they count otherwise, give {option('offsets')}"
    )


def _is_plain(text: str) -> bool:
    return text.isascii() and "\r" not in text


@lru_cache(maxsize=16)
def _indices(text: str, way: Counting) -> dict[int, int]:
    """The character at each offset. An offset inside a character has none."""
    return {offset: index for index, offset in reversed(list(enumerate(way.offsets(text))))}


def _bare(text: str) -> str:
    """Tools trim what they quote, and Label Studio spells a line break out."""
    return "".join(unicodedata.normalize("NFC", text).replace("\\n", "").split()).casefold()
