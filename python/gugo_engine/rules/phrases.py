"""Find listed phrases among fragments, however either was cut."""

import functools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..errors import InputError
from .separators import CLOSERS, MOST_CLINGING, OPENERS

Atoms = tuple[str, ...]

# The finest cut that any corpus makes: runs of letters and digits, and all else one by one.
_ATOM = regex.compile(
    r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]"
    r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\u30fc]]*|[^\s\x1c-\x1f\u200b\ufeff]",
    regex.VERSION1,
)
_LOOKALIKES = str.maketrans("’\u2010\u2011", "'--")

# For `exact`: whole words, which keep the marks inside them. Models of format 1 rely on this cut.
_LETTER = r"[\p{L}--[\p{Unified_Ideograph}\u3040-\u30ff\u31f0-\u31ff\uf900-\ufaff]]"
_MARK = r"[[\p{M}\p{Cf}\p{Sk}]--[\^`\u200b\ufeff]]"
_INNER = rf"[{_LETTER}\p{{N}}{_MARK}]"
_RUN = rf"[{_LETTER}\p{{N}}]{_INNER}*"
_POSSESSIVE = rf"['’][sS](?!{_INNER})"
_WORD = regex.compile(
    rf"(?:{_LETTER}{_MARK}*\.){{2,}}(?![{_LETTER}\p{{N}}])"  # U.S.
    rf"|(?<=[{_INNER}.]){_POSSESSIVE}"  # The 's of John's.
    # Jean-Paul, O'Neil and 3.5.
    rf"|{_RUN}(?:(?:(?!{_POSSESSIVE})[-\u2010\u2011'’]|(?<=\p{{N}})[.,](?=\p{{N}})){_RUN})*"
    rf"|[^\s\x1c-\x1f\u200b\ufeff]{_MARK}*",
    regex.VERSION1,
)


class Match(NamedTuple):
    """Fragments `start:stop`, and the punctuation in them before and after the phrase."""

    start: int
    stop: int
    before: str = ""
    after: str = ""


class Phrases:
    """With `whole_words`, no word is taken apart and no punctuation is left out."""

    def __init__(self, phrases: Iterable[str], ignore_case: bool, whole_words: bool) -> None:
        self._ignore_case = ignore_case
        atoms, self._cut = (_words, _cut_into_words) if whole_words else (_atoms, _cut)
        self._phrases = {atoms(phrase, ignore_case) for phrase in phrases}
        if () in self._phrases:
            raise InputError("`words` holds an entry with nothing visible in it")
        # For the first atom of each phrase, and the first two, the length of the longest.
        by_length = sorted(self._phrases, key=len)
        self._reach = {atoms[:count]: len(atoms) for count in (2, 1) for atoms in by_length}

    def find(self, fragments: Sequence[str]) -> Iterator[Match]:
        """From the left, the longest first, and never overlapping."""
        cut = [self._cut(text, self._ignore_case) for text in fragments]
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
    core = text.lstrip(OPENERS).rstrip(CLOSERS)
    if not core or len(text) - len(core) > MOST_CLINGING:
        return atoms, 0, 0
    closing = text[len(text.rstrip(CLOSERS)) :]
    initial = len(core) == 1 and core.isalpha() and closing.startswith(".")  # A. is not the word A.
    return atoms, len(text) - len(text.lstrip(OPENERS)), len(closing) - initial


def _words(text: str, ignore_case: bool) -> Atoms:
    return tuple(_WORD.findall(folded(text, ignore_case)))


@functools.lru_cache(maxsize=1 << 15)
def _cut_into_words(fragment: str, ignore_case: bool) -> tuple[Atoms, int, int]:
    return _words(fragment, ignore_case), 0, 0
