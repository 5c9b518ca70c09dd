"""Links between the mentions of one thing in a document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...clues import Clues, Link
from ...clues.board import Boards
from ...clues.opening_bias import unbiased
from ...files.storage import Arrays
from ...text.spans import SpanLabels, span_labels
from ..evidence import ENGINE
from ..stage import Config, Fired, Listed, Stage, saved_array, saved_texts
from .mentions import CONDITIONS, Mentions, describe, mention_finder

# What the two labels of a pair can have to do with each other. The last holds beside the two
# before it. It is what lets a sure mention raise a doubtful one, which mere agreement cannot.
RELATIONS = (
    "only the first is in a span",
    "only the second is in a span",
    "they have different types",
    "they have different places in a span",
    "both are in spans",
)


@lru_cache(maxsize=8)
def relation_tables(meaning: SpanLabels) -> np.ndarray:
    """(len(RELATIONS), C, C) bools: whether each holds of each pair of labels."""
    first, second = meaning.types[:, None], meaning.types
    both = (first >= 0) & (second >= 0)
    return np.stack(
        [
            (first >= 0) & (second < 0),
            (first < 0) & (second >= 0),
            both & (first != second),
            both & (first == second) & ~np.eye(len(second), dtype=bool),
            both,
        ]
    )


def mentions_in(
    documents: Sequence[Sequence[str]],
    boards: Boards,
    meaning: SpanLabels,
    finder: "_core.links.MentionFinder",
) -> list[Mentions]:
    """Each document's pairs that are worth a link, going by the marginals of its chains."""
    scores, each = [board.scores for board in boards], list(map(_chain, boards.each_clues()))
    found = ENGINE.marginals_batch(scores, each=each, logits=True)
    marginals = np.concatenate([m.probabilities for m in found])
    return finder.find(documents, marginals, meaning.types >= 0)


@lru_cache(maxsize=16)
def _chain(clues: Clues) -> Clues:
    return unbiased(clues).chain()


@dataclass(frozen=True, eq=False)
class Links(Stage):
    """`weights` has a row for each of `CONDITIONS` and a column for each of `RELATIONS`.

    `counts`, of the same shape, say how often gold had each. `frequencies` count the training
    documents that hold each lower-cased word.
    """

    meaning: SpanLabels
    weights: NDArray[np.float64]
    counts: NDArray[np.int32]
    frequencies: dict[str, int]
    kind = "links"
    fits_chain = False
    has_links = True

    @property
    def families(self) -> tuple[str, ...]:
        return ("links",)

    @cached_property
    def _finder(self) -> "_core.links.MentionFinder":
        return mention_finder(self.frequencies)

    def __reduce__(self) -> tuple[Any, ...]:
        return Links, (self.meaning, self.weights, self.counts, self.frequencies)

    def links(self, documents: Sequence[Sequence[str]], boards: Boards) -> list[Clues]:
        found = mentions_in(documents, boards, self.meaning, self._finder)
        return link(found, self.weights, self.meaning)

    def fired_links(
        self, fragments: Sequence[str], links: Clues, labels: Sequence[int]
    ) -> Iterator[Fired]:
        """One entry for each pair to which `links` add anything."""
        sums: defaultdict[tuple[int, int], float] = defaultdict(float)
        for clue in links.items:
            assert isinstance(clue, Link) and clue.weights is not None
            table = clue.table
            for (a, b), weight in zip(clue.pairs.tolist(), clue.weights.tolist(), strict=True):
                sums[a, b] += weight * float(table[labels[a], labels[b]])
        tables = relation_tables(self.meaning)
        for (a, b), weight in sorted(sums.items()):
            if weight:
                relation = RELATIONS[tables[:, labels[a], labels[b]].argmax()]
                yield f"{describe(fragments, a, b)}, and {relation}", (a, b), weight

    def listed(self) -> Iterator[Listed]:
        for row, column in np.argwhere(self.weights).tolist():
            count, weight = int(self.counts[row, column]), float(self.weights[row, column])
            yield f"{CONDITIONS[row]}: {RELATIONS[column]}", (), count, weight

    def shrunk(self, share: float) -> Self:
        return replace(self, weights=share * self.weights)

    def pack(self) -> tuple[Config, Arrays]:
        config = {"span_labels": list(self.meaning.labels), "words": list(self.frequencies)}
        frequencies = np.array(list(self.frequencies.values()), np.int32)
        return config, {"weights": self.weights, "counts": self.counts, "frequencies": frequencies}

    @classmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        words, shape = saved_texts(config, "words"), (len(CONDITIONS), len(RELATIONS))
        frequencies = saved_array(arrays, "frequencies", np.int32, len(words)).tolist()
        return cls(
            span_labels(saved_texts(config, "span_labels", len(labels))),
            saved_array(arrays, "weights", np.float64, *shape),
            saved_array(arrays, "counts", np.int32, *shape),
            dict(zip(words, frequencies, strict=True)),
        )


def link(
    documents: Sequence[Mentions], weights: NDArray[np.float64], meaning: SpanLabels
) -> list[Clues]:
    """Each document's clues: a `Link` for each relation and sign that its pairs need."""
    tables = _signed_tables(meaning)

    def wrapped(compiled: _core.PlacedClue) -> Link:
        clue = Link.__new__(Link)
        clue._keep(_compiled=(compiled,), _shape=tables.shape[1:])
        return clue

    found = _core.links.weighed_links(documents, weights, tables)
    return [Clues(map(wrapped, own)) if own else _NO_LINKS for own in found]


@lru_cache(maxsize=8)
def _signed_tables(meaning: SpanLabels) -> NDArray[np.float64]:
    tables = relation_tables(meaning).astype(np.float64)
    return np.concatenate([tables, -tables])


_NO_LINKS = Clues()
