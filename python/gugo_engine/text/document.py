"""The text that shares one board, cut once, and a batch of such texts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from .words import paragraph_starts

Ranges = list[tuple[int, int]]


class RawText(NamedTuple):
    """A text, and the start and stop of each word in it."""

    text: str
    offsets: Ranges

    @property
    def breaks(self) -> Sequence[int]:
        """The indices of the words that follow a blank line."""
        return () if self.text.isprintable() else paragraph_starts(self.text, self.offsets)

    def gaps(self) -> list[str]:
        """The text before each word, back to the word before it."""
        text, offsets = self
        return [text[stop:start] for (_, stop), (start, _) in pairwise([(0, 0), *offsets])]


class Document:
    """Some of the caller's sequences, end to end. Most often there is just one.

    `indices` are their places in the caller's list, and `raws` their raw texts, where they were
    given as such. `parts` are what a model reads one at a time: the sequences or, so that no span
    crosses a blank line, their paragraphs.
    """

    __slots__ = ("fragments", "indices", "parts", "raws", "sequences")

    def __init__(
        self,
        indices: Sequence[int],
        sequences: Sequence[list[str]],
        raws: Sequence[RawText | None],
        parts: Sequence[list[str]],
    ) -> None:
        self.indices, self.sequences, self.raws, self.parts = indices, sequences, raws, parts
        self.fragments = sequences[0] if len(sequences) == 1 else [*chain.from_iterable(sequences)]

    def ranges(self) -> Ranges:
        """The start and stop of each sequence among `fragments`."""
        return ranges_of(self.sequences)

    def part_ranges(self) -> Ranges:
        return ranges_of(self.parts)

    def split(self, rows: Any) -> Iterable[tuple[int, Any]]:
        """Each sequence's index, and its share of a list or array with a row for each fragment."""
        if len(self.indices) == 1:
            return ((self.indices[0], rows),)
        return zip(self.indices, [rows[start:stop] for start, stop in self.ranges()], strict=True)


NO_TEXT = Document((), (), (), ())


class Batch:
    """Some documents, with the fields of them all end to end.

    In a `simple` one each sequence is a document of one part, and most calls never need those made.
    """

    __slots__ = ("_documents", "indices", "parts", "raws", "sequences", "simple")

    def __init__(
        self, indices: Sequence[int], sequences: list[list[str]], raws: Sequence[RawText | None]
    ) -> None:
        self.indices, self.sequences, self.raws, self.parts = indices, sequences, raws, sequences
        self.simple = True
        self._documents: Sequence[Document] | None = None

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Batch":
        batch = cls(
            [index for document in documents for index in document.indices],
            [sequence for document in documents for sequence in document.sequences],
            [raw for document in documents for raw in document.raws],
        )
        batch.parts = [part for document in documents for part in document.parts]
        batch.simple, batch._documents = len(batch.parts) == len(documents), documents
        return batch

    @property
    def documents(self) -> Sequence[Document]:
        if self._documents is None:
            each = zip(self.indices, self.sequences, self.raws, strict=True)
            self._documents = [Document([i], [words], [raw], [words]) for i, words, raw in each]
        return self._documents

    def __len__(self) -> int:
        return len(self.sequences if self._documents is None else self._documents)

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)

    def __getitem__(self, index: int) -> Document:
        return self.documents[index]

    def split(self, rows: Any) -> list[Any]:
        """Each sequence's share of a list or array with a row for each fragment."""
        if len(self.sequences) == 1:
            return [rows]
        return [rows[start:stop] for start, stop in ranges_of(self.sequences)]

    def owners(self) -> Iterator[int]:
        """Each sequence's document."""
        return (number for number, document in enumerate(self) for _ in document.indices)

    def place(self, results: Iterable[Any], found: list[Any]) -> None:
        """Puts each sequence's result where the caller had it, since documents may interleave."""
        for index, result in zip(self.indices, results, strict=True):
            found[index] = result


def ranges_of(rows: Iterable[Any]) -> Ranges:
    """The start and stop of each row, were they laid end to end."""
    return list(pairwise(accumulate(map(len, rows), initial=0)))
