"""Cut raw text into words, keeping each one's place in the text.

Letters, digits and marks are Unicode's. Its default word boundaries (UAX #29) cut initials and
addresses apart and keep `John's` whole, which is not how tagged corpora are cut, so the few
rules that differ are stated here.

A cut is one of `CUTS`, followed by any splits inside words (see `splits`), with spaces between.
"""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from .. import _core
from ..errors import InputError
from .splits import split_places

if TYPE_CHECKING:
    import regex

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
    [A-Za-z]++ (?= ,? [ ] | $ )                                           # most words, quickly
    | (?i: [a-z]{{2,8}}:// | www\. ) {path} (?<! [.,;:!?'\]}}] )          # a web address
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
DEFAULT_CUT = "punctuation"
_UNSPACED = r"\p{Line_Break=Complex_Context}{2}"  # Thai, Lao, Khmer, Burmese.
_CLINGING = r"\w\W*[,;:!?).]\W*$ | ^\(\w"
_COMPOUND = r"\w-\w"
_INNER_MARK = r"\w[.,'’]\w | ^['’]\w"
_RUN = re.compile(f"[^{_PARTS['space']}]*")  # Python's own module is quicker, and loads sooner.
_BLANK_LINE = re.compile(r"(?>\r\n|[\r\n])[^\S\r\n]*[\r\n]|[\f\u2029]")


class CutWord(str):
    """A word that remembers the `cut` of its text, so that a model trained on it cuts alike.

    Words alone cannot show that `250` and `ml` were written together.
    """

    cut: str


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    """On first use, since the import and each pattern take up to 20 ms."""
    import regex

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


def _pattern(name: str) -> str:
    pattern, joiner = _CUTS[name]
    return pattern.format(**_PARTS, joiner=joiner)


@lru_cache(maxsize=64)
def _parsed(cut: str) -> tuple[Callable[[str, int], int], frozenset[str]]:
    """A function that gives the stop of the word at a place in a text, and the cut's splits."""
    name, *splits = checked_cut(cut).split(" ")
    pattern = _pattern(name)

    def stop_of(text: str, start: int) -> int:
        match = _compiled(pattern).match(text, start)
        return start if match is None else match.end()

    def stop_of_run(text: str, start: int) -> int:
        return _RUN.match(text, start).end()  # type: ignore[union-attr]

    return stop_of_run if name == "whitespace" else stop_of, frozenset(splits)


def checked_cut(cut: object) -> str:
    if not isinstance(cut, str) or cut.partition(" ")[0] not in _CUTS:
        raise InputError(f"cut: {cut!r} is not one of {', '.join(CUTS)}")
    return cut


def word_offsets(text: str, cut: str = DEFAULT_CUT) -> list[tuple[int, int]]:
    """The `(start, stop)` of each word.

    `"punctuation"` sets it apart much as CoNLL-2003 does, `"hyphens"` cuts compounds too, as
    Universal Dependencies does, `"marks"` cuts at every mark, and `"whitespace"` at none.
    """
    stop_of, splits = _parsed(cut)
    if not text.isascii() and _compiled(_UNSPACED).search(text):
        warnings.warn(
            "Thai, Lao, Khmer and Burmese text is cut only at spaces and punctuation, not into "
            "words; give a list of words in place of the raw text",
            stacklevel=1,
        )
    words = _core.word_offsets(text, stop_of)
    if not splits:
        return words
    return cut_at(words, [i + place for i, j in words for place in split_places(text[i:j], splits)])


def cut_at(words: list[tuple[int, int]], places: Iterable[int]) -> list[tuple[int, int]]:
    """The words' offsets, with each word cut at those of the places that lie inside it."""
    if not (edges := sorted(set(places))):
        return words
    pieces: list[tuple[int, int]] = []
    for start, stop in words:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, stop)]
        pieces += pairwise([start, *inner, stop])
    return pieces


def detect_cut(sequences: Sequence[Sequence[str]]) -> str:
    """The cut that these words remember, or else the one of `CUTS` that most likely made them.

    Each sign is weighed as it occurs within words against as it occurs alone. Dashes and full
    stops stand alone under any cut, so only a near lack of compounds shows that they were cut.
    """
    if cuts := {words[0].cut for words in sequences if words and isinstance(words[0], CutWord)}:
        return " ".join([DEFAULT_CUT, *sorted(set().union(*(_parsed(cut)[1] for cut in cuts)))])
    counts = Counter(word for words in sequences for word in words)

    def within(pattern: str) -> int:
        return sum(counts[word] for word in filter(_compiled(pattern).search, counts))

    def alone(signs: str) -> int:
        return sum(counts[sign] for sign in signs)

    default = _compiled(_pattern(DEFAULT_CUT))
    parted = [w for w in counts if not w.isalnum() and default.findall(f"{w} a") != [w, "a"]]
    clinging = sum(counts[word] for word in parted if _compiled(_CLINGING).search(word))
    if clinging > alone(",;:!?()."):
        return "whitespace"
    if alone("-") <= 3 * within(_COMPOUND):
        return "punctuation"
    return "marks" if alone("'’") > 3 * within(_INNER_MARK) else "hyphens"


def paragraph_starts(text: str, offsets: Sequence[tuple[int, int]]) -> list[int]:
    """The indices of the words that follow a blank line."""
    if not _BLANK_LINE.search(text):
        return []
    return [
        index
        for index in range(1, len(offsets))
        if _BLANK_LINE.search(text, offsets[index - 1][1], offsets[index][0])
    ]
