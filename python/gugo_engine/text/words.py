"""Cut raw text into words, keeping each one's place in the text.

Letters, digits and marks are Unicode's. Its default word boundaries (UAX #29) cut initials and
addresses apart and keep `John's` whole, which is not how tagged corpora are cut, so the few
rules that differ are stated here.
"""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import regex

from ..errors import InputError
from .spans import Span

# Titles, firms, streets and months. None is also a common word that ends a sentence.
_ABBREVIATIONS = """
    Mr Mrs Ms Mx Dr Prof Rev Fr Sr Sra Jr Mme Mlle Hon Gov Sen Rep Pres Gen Col Maj Capt Lt Sgt
    Inc Corp Co Ltd Bros Dept Univ St Ste Mt Ft Ave Blvd Rd Apt Nr Vol Fig vs etc
    Jan Feb Apr Aug Sep Sept Oct Nov Dec
"""
_PARTS = {
    "space": r"\s\x1c-\x1f\u200b\ufeff",
    "mark": r"[[\p{M}\p{Cf}\p{Sk}]--[\p{ASCII}\u200b\ufeff]]",
    # Chinese and Japanese have no spaces, and their taggers label characters.
    "letter": r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]",
    "hyphen": r"[\-\u2010\u2011]",
    "clitic": r"['’](?i:s|d|m|ll|re|ve)\b",
    "abbreviation": "|".join(_ABBREVIATIONS.split()),
}
_PARTS["stem"] = "{letter}[{letter}{mark}]*+".format_map(_PARTS)
_PARTS["name"] = r"[A-Za-z0-9][A-Za-z0-9_\-]{0,62}"
_PARTS["path"] = r"""(?: [[!-~\p{Latin}\p{Cyrillic}]--[<>"()]] | \( [\w\-.,%]* \) )+"""
_WORD = r"""
    (?i: [a-z]{{2,8}}:// | www\. ) {path} (?<! [.,;:!?'\]}}] )            # a web address
    | {name} (?: [.+] {name} ){{0,8}} @ {name} (?: \. {name} )+           # an e-mail address
    | (?: {name} \. ){{1,4}} (?: com | org | net | edu | gov | io ) \b    # Amazon.com
      (?: (?= / ) {path} (?<! [.,;:!?'\]}}] ) )?
    | (?: \p{{L}} {mark}* \. | Ph\. ){{2,}} (?! {letter} )                # U.S.
    | (?: (?! (?<= \b \p{{Ll}}+ \s ) I \. ) \p{{Lu}} {mark}* | {abbreviation} )
      \. (?! \. | \W{{0,8}} $ )                                           # J. and Dr., unless last
    | (?<= [{letter}{mark}.] ) {clitic}                                   # the 's of John's
    | (?: [cdjlmnstCJL] | (?i: \w{{0,5}}qu | un | (?: a | da | de | ne | su ) ll ) )
      ['’] (?= (?i: [aeiouhàâéèêîôœ] ) )                                  # the l' of l'Europe
    | {stem}
      (?: (?: {joiner} | (?! {clitic} ) ['’]                              # Jean-Paul, O'Neil
            | (?<= \p{{N}} ) [.,:/] (?= \p{{N}} )                         # 3.5, 10:30
            | (?<= \p{{Lu}} ) & (?= \p{{Lu}} )                            # AT&T
          ) {stem} )*
    | [^{space}] {mark}*
"""


_CUTS = {  # Each one's pattern, and what joins two stems in it.
    "punctuation": (_WORD, "_|" + _PARTS["hyphen"]),
    "hyphens": (_WORD, "_"),
    "marks": ("{stem} | [^{space}] {mark}*", ""),
    "whitespace": ("[^{space}]+", ""),
}
CUTS = tuple(_CUTS)
_UNSPACED = regex.compile(r"\p{Line_Break=Complex_Context}{2}")  # Thai, Lao, Khmer, Burmese.
_BLANK_LINE = regex.compile(r"(?>\r\n|[\r\n])[^\S\r\n]*[\r\n]|[\f\u2029]")
_CLINGING = regex.compile(r"\w\W*[,;:!?).]\W*$|^\(\w")
_COMPOUND = regex.compile(r"\w-\w")
_INNER_MARK = regex.compile(r"\w[.,'’]\w|^['’]\w")


@cache
def _pattern(cut: str) -> "regex.Pattern[str]":
    """Compiled on first use, since each takes up to 20 ms."""
    pattern, joiner = _CUTS[cut]
    return regex.compile(pattern.format(**_PARTS, joiner=joiner), regex.VERBOSE | regex.VERSION1)


def word_offsets(text: str, cut: str = "punctuation") -> list[tuple[int, int]]:
    """The `(start, stop)` of each word, under one of `CUTS`.

    `"punctuation"` sets it apart much as CoNLL-2003 does, `"hyphens"` cuts compounds too, as
    Universal Dependencies does, `"marks"` cuts at every mark, and `"whitespace"` at none.
    """
    if cut not in _CUTS:
        raise InputError(f"cut: {cut!r} is not one of {', '.join(CUTS)}")
    if not text.isascii() and _UNSPACED.search(text):
        warnings.warn(
            "Thai, Lao, Khmer and Burmese text is cut only at spaces and punctuation, not into "
            "words; give a list of words in place of the raw text",
            stacklevel=1,
        )
    return [match.span() for match in _pattern(cut).finditer(text)]


def detect_cut(sequences: Iterable[Sequence[str]]) -> str:
    """The one of `CUTS` that these words were most likely cut by.

    Each sign is weighed as it occurs within words against as it occurs alone. Dashes and full
    stops stand alone under any cut, so only a near lack of compounds shows that they were cut.
    """
    counts = Counter(word for words in sequences for word in words)

    def within(pattern: "regex.Pattern[str]") -> int:
        return sum(count for word, count in counts.items() if pattern.search(word))

    def alone(signs: str) -> int:
        return sum(counts[sign] for sign in signs)

    default = _pattern("punctuation")
    parted = [w for w in counts if not w.isalnum() and default.findall(f"{w} a") != [w, "a"]]
    clinging = sum(counts[word] for word in parted if _CLINGING.search(word))
    if clinging > alone(",;:!?()."):
        return "whitespace"
    if alone("-") <= 3 * within(_COMPOUND):
        return "punctuation"
    return "marks" if alone("'’") > 3 * within(_INNER_MARK) else "hyphens"


def paragraph_starts(text: str, offsets: Sequence[tuple[int, int]]) -> list[int]:
    """The indices of the words that follow a blank line."""
    return [
        index
        for index in range(1, len(offsets))
        if _BLANK_LINE.search(text, offsets[index - 1][1], offsets[index][0])
    ]


def label_words(
    offsets: Sequence[tuple[int, int]], spans: Iterable[Span]
) -> tuple[list[tuple[int, int]], list[str], list[Span]]:
    """IOB2 labels from spans of characters, with the words cut at the edges of those.

    Gives the words' offsets, their labels, and the spans that gave way to a longer one.
    """
    kept: list[Span] = []  # In order, and apart.
    lost = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: span[0] - span[1]):
        place = bisect_left(kept, (span[1],))
        if place and kept[place - 1][1] > span[0]:
            lost.append(span)
        else:
            kept.insert(place, span)
    edges = sorted({edge for span in kept for edge in span[:2]})
    words: list[tuple[int, int]] = []
    for start, stop in offsets:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, stop)]
        words += pairwise([start, *inner, stop])
    labels = ["O"] * len(words)
    for start, stop, kind in kept:
        first, last = (bisect_left(words, (edge,)) for edge in (start, stop))
        labels[first:last] = [f"{'I' if i > first else 'B'}-{kind}" for i in range(first, last)]
    return words, labels, lost
