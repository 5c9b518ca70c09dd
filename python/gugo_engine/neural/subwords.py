"""Turns words into the tokens that a model reads: those of the words with one space between.

Each word is cut alone, so that its tokens are known. Tokenizers differ in what that leaves out,
and their options do not say, so each is tried on a few words:

    WordPiece, SentencePiece    a word alone gets the tokens that it has in running text
    byte-level BPE              the space is part of a word's first token, so every word gets one
    bytes, characters           the space is a token, which stands between words and is in neither
"""

from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

# "legacy" is what models of format 1 were trained on: whatever `is_split_into_words` gives.
SPACINGS = ("single", "legacy")
_PROBE = ("a", "the", "of", "in")  # Any vocabulary that joins a space to a word has one of these.


class Subwords:
    """`prefix` and `suffix` are the special tokens around a text; `gap` stands between words."""

    def __init__(self, tokenizer: Any, spacing: str = "single") -> None:
        self._tokenizer, self._legacy = tokenizer, spacing == "legacy"
        [bare] = self._encode(["a"])
        whole = tokenizer("a")["input_ids"]
        first = whole.index(bare[0])
        self.prefix: list[int] = whole[:first]
        self.suffix: list[int] = whole[first + len(bare) :]
        self.padding: int = tokenizer.pad_token_id or 0
        self._unknown: int = bare[0] if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self.gap: list[int] = []
        self._lead = ""
        running, space, *alone = self._encode([" ".join(_PROBE), " ", *_PROBE])
        if self._legacy or running == joined(alone, []):
            return
        if running == joined(alone, space):
            self.gap = space
        else:
            self._lead = " "

    def pieces(self, texts: Sequence[str], as_words: bool) -> list[list[int]]:
        """Each text's tokens. One that the tokenizer drops, such as U+200B, counts as unknown."""
        if not texts:
            return []
        # Tokenizers refuse lone surrogates.
        valid = [normalize("NFC", text).encode(errors="replace").decode() for text in texts]
        if self._legacy and as_words:
            found = self._encode([[text] for text in valid], is_split_into_words=True)
        else:
            found = self._encode(
                [text and self._lead + text.removeprefix(self._lead) for text in valid]
            )
        return [tokens or [self._unknown] for tokens in found]

    def _encode(self, texts: list[Any], **options: Any) -> list[list[int]]:
        encoded = self._tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,  # A user's "[SEP]" is text.
            verbose=False,
            **options,
        )
        return list(encoded["input_ids"])


def joined(words: Sequence[list[int]], gap: list[int]) -> list[int]:
    return [token for word in words for token in (*gap, *word)][len(gap) :]
