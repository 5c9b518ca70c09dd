"""Turns words into the tokens that a model reads: those of the words with one space between.

Each word is cut alone, so that its tokens are known. Tokenizers differ in what that leaves out,
and their options do not say, so each is tried on a few words:

    WordPiece, SentencePiece    a word alone gets the tokens that it has in running text
    byte-level BPE              the space is part of the next word's first token
    bytes, characters           the space is a token, which stands between words and is in neither
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any
from unicodedata import normalize

# "legacy" is what models of format 1 were trained on: whatever `is_split_into_words` gives.
SPACINGS = ("single", "legacy")
_PROBE = ("a", "the", "of", "in")  # Any vocabulary that joins a space to a word has one of these.

# These take words only with `add_prefix_space`, so their taggers saw a space before the first too.
_SPACE_FIRST = ("Roberta", "GPT2", "Deberta", "Bart", "Longformer")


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
        self._lead = self._first_lead = ""
        running, space, *alone = self._encode([" ".join(_PROBE), " ", *_PROBE])
        if self._legacy or running == joined(alone, []):
            return
        if running == joined(alone, space):
            self.gap = space
        else:
            self._lead = " "
            self._first_lead = " " if type(tokenizer).__name__.startswith(_SPACE_FIRST) else ""

    def of_texts(self, texts: Sequence[str]) -> list[list[int]]:
        return self._pieces(texts, self._first_lead)

    def of_words(self, sequences: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """The tokens of each word of each sequence."""

        def table(words: Iterable[str], lead: str) -> dict[str, list[int]]:
            distinct = list(dict.fromkeys(words))
            return dict(zip(distinct, self._pieces(distinct, lead, self._legacy), strict=True))

        firsts = table((words[0] for words in sequences if words), self._first_lead)
        later = table(chain.from_iterable(words[1:] for words in sequences), self._lead)
        return [[(later if at else firsts)[w] for at, w in enumerate(words)] for words in sequences]

    def _pieces(self, texts: Sequence[str], lead: str, split: bool = False) -> list[list[int]]:
        """Each text's tokens. One that the tokenizer drops, such as U+200B, counts as unknown."""
        if not texts:
            return []
        # Tokenizers refuse lone surrogates.
        valid = [normalize("NFC", text).encode(errors="replace").decode() for text in texts]
        if split:
            found = self._encode([[text] for text in valid], is_split_into_words=True)
        else:
            found = self._encode([text and lead + text.removeprefix(lead) for text in valid])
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
