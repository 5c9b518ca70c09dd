"""Find listed phrases among fragments, however either was cut."""

import functools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..errors import InputError
from ..text.words import word_offsets

Atoms = tuple[str, ...]

# The finest cut that any corpus makes: runs of letters and digits, and all else one by one.
_ATOM = regex.compile(
    r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]"
    r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]*|[^\s\x1c-\x1f\u200b\ufeff]",
    regex.VERSION1,
)
_LOOKALIKES = str.maketrans("’\u2010\u2011", "'--")
# What clings to a word where text is cut at white space.
_OPENERS, _CLOSERS = '(["“‘«¿¡', '.,;:!?)]"”»'
_MOST_CLINGING = 8  # Each way to leave marks out is tried.


class Match(NamedTuple):
    """Fragments `start:stop`, and the punctuation in them before and after the phrase."""

    start: int
    stop: int
    before: str = ""
    after: str = ""


class Phrases:
    def __init__(self, phrases: Iterable[str], ignore_case: bool) -> None:
        self._ignore_case = ignore_case
        self._phrases = {_atoms(phrase, ignore_case) for phrase in phrases}
        if () in self._phrases:
            raise InputError("`words` holds an entry with nothing visible in it")
        # For the first atom of each phrase, and the first two, the length of the longest.
        by_length = sorted(self._phrases, key=len)
        self._reach = {atoms[:count]: len(atoms) for count in (2, 1) for atoms in by_length}

    def find(self, fragments: Sequence[str]) -> Iterator[Match]:
        """From the left, the longest first, and never overlapping."""
        cut = [_cut(text, self._ignore_case) for text in fragments]
        taken = 0
        for start, (atoms, opening, _) in enumerate(cut):
            for skipped in range(opening + 1) if start >= taken else ():
                begins = atoms[skipped : skipped + 1] in self._reach
                if begins and (match := self._longest(cut, start, skipped)):
                    taken = match.stop
                    yield match
                    break

    def _longest(self, cut: list[tuple[Atoms, int, int]], start: int, skipped: int) -> Match | None:
        before, found = "".join(cut[start][0][:skipped]), None
        text: Atoms = ()
        for last in range(start, len(cut)):
            atoms, _, closing = cut[last]
            text += atoms[skipped:] if last == start else atoms
            for end in range(len(text) - closing, len(text) + 1) if atoms else ():
                if text[:end] in self._phrases:
                    found = Match(start, last + 1, before, "".join(text[end:]))
            if len(text) >= self._reach.get(text[:2], 0):
                break
        return found


def folded(text: str, ignore_case: bool) -> str:
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def _atoms(text: str, ignore_case: bool) -> Atoms:
    text = folded(text, ignore_case)
    if text.isascii() and text.replace(" ", "").isalnum():
        return tuple(text.split())
    return tuple(_ATOM.findall(text.translate(_LOOKALIKES)))


@functools.lru_cache(maxsize=1 << 15)
def _cut(fragment: str, ignore_case: bool) -> tuple[Atoms, int, int]:
    """A fragment's atoms, and how many at its start and at its end a phrase may leave out."""
    atoms = _atoms(fragment, ignore_case)
    text = "".join(atoms)
    core = text.lstrip(_OPENERS).rstrip(_CLOSERS)
    if not core or len(text) - len(core) > _MOST_CLINGING:
        return atoms, 0, 0
    closing = text[len(text.rstrip(_CLOSERS)) :]
    initial = len(core) == 1 and core.isalpha() and closing.startswith(".")  # A. is not the word A.
    return atoms, len(text) - len(text.lstrip(_OPENERS)), len(closing) - initial


@functools.lru_cache(maxsize=4096)
def is_abbreviation(word: str) -> bool:
    """Whether raw text is cut so that this word keeps its full stop, as `Dr` does."""
    return word.isalpha() and word_offsets(f"{word}. x")[0][1] > len(word)
