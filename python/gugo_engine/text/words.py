"""Cut raw text into words, keeping each one's place in the text."""

import re
import unicodedata
from functools import lru_cache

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
_SIGNS = {"s": "s", "S": "s", "-": "-", "\u2010": "-", "\u2011": "-", "'": "'", "\u2019": "'"}


@lru_cache(maxsize=4096)
def _kind(character: str) -> str:
    if character in _SIGNS or character in ".,":
        return _SIGNS.get(character, character)
    if character.isspace() or character in "\u200b\ufeff":
        return " "
    category = unicodedata.category(character)
    if category[0] == "M" or (category in ("Cf", "Sk") and not character.isascii()):
        return "m"
    if unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA")):
        return "x"  # These scripts have no spaces, and their taggers label characters.
    return {"L": "a", "N": "d"}.get(category[0], "x")


def word_offsets(text: str) -> list[tuple[int, int]]:
    """The `(start, stop)` of each word. Punctuation stands apart, much as in CoNLL-2003."""
    return [match.span() for match in _WORD.finditer("".join(map(_kind, text)))]
