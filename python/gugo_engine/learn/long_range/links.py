"""Links between the mentions of one thing in a document."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...clues import Clues, Link
from ...clues.board import Board
from ...engine import Engine
from ...text.spans import SpanLabels
from .mentions import CONDITIONS, Mentions, describe, find_mentions
from .relations import Fired, Listed

Texts = Sequence[tuple[Sequence[str], Sequence[Board]]]  # Each document's, with its boards.

# What the two labels of a pair can have to do with each other. The last holds beside the two
# before it. It is what lets a sure mention raise a doubtful one, which mere agreement cannot.
RELATIONS = (
    "only the first is in a span",
    "only the second is in a span",
    "they have different types",
    "they have different places in a span",
    "both are in spans",
)
_LEAST_WEIGHT = 1e-6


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
    documents: Texts, meaning: SpanLabels, frequencies: Mapping[str, int], counted: bool = False
) -> list[Mentions]:
    """Each document's pairs that are worth a link, going by the marginals of its chains."""
    boards = [board for _, parts in documents for board in parts if len(board.scores)]
    chains = {id(board.clues): board.clues for board in boards}
    chains = {key: clues.chain() for key, clues in chains.items()}
    each = [chains[id(board.clues)] for board in boards]
    found = Engine().marginals_batch(
        [board.scores for board in boards],
        each[0] if len(chains) == 1 else None,
        each=None if len(chains) == 1 else each,
        logits=True,
    )
    marginals = np.concatenate(
        [np.empty((0, len(meaning.types)))] + [m.probabilities for m in found]
    )
    texts = [fragments for fragments, _ in documents]
    return find_mentions(texts, marginals, meaning.types >= 0, frequencies, counted)


@dataclass(frozen=True, eq=False)
class Links:
    """`weights` has a row for each of `CONDITIONS` and a column for each of `RELATIONS`.

    `counts`, of the same shape, say how often gold had each. `frequencies` count the training
    documents with each lower-cased word.
    """

    meaning: SpanLabels
    weights: NDArray[np.float64]
    counts: np.ndarray
    frequencies: Mapping[str, int]

    def clues(self, documents: Texts) -> list[Clues]:
        found = mentions_in(documents, self.meaning, self.frequencies)
        return link(found, np.vstack([self.weights, np.zeros(len(RELATIONS))]), self.meaning)

    def fired(
        self, fragments: Sequence[str], clues: Clues, labels: Sequence[int]
    ) -> Iterator[Fired]:
        """One entry for each pair to which `clues`, as `self.clues` made them, add anything."""
        sums: defaultdict[tuple[int, int], float] = defaultdict(float)
        for clue in clues.items:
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


def link(
    documents: Sequence[Mentions], weights: NDArray[np.float64], meaning: SpanLabels
) -> list[Clues]:
    """Each document's clues. `weights` has a last row of zeros.

    A `Link` scales one table by positive numbers, so there is one for each relation and sign.
    """
    if not documents:
        return []
    tables = _signed_tables(meaning)
    sums = weights[np.concatenate([each.conditions for each in documents])].sum(axis=1)
    signed = np.hstack([sums, -sums])
    rows, kinds = np.nonzero(signed > _LEAST_WEIGHT)
    owners = np.repeat(np.arange(len(documents)), [len(each.pairs) for each in documents])
    keys = owners[rows] * len(tables) + kinds
    order = np.argsort(keys, kind="stable")
    pairs = np.concatenate([each.pairs for each in documents])[rows[order]]
    scales = signed[rows, kinds][order]
    used, firsts = np.unique(keys[order], return_index=True)
    found: list[list[Link]] = [[] for _ in documents]
    for key, (start, stop) in zip(used.tolist(), pairwise([*firsts, len(keys)]), strict=True):
        owner, kind = divmod(key, len(tables))
        found[owner].append(Link(pairs[start:stop], tables[kind], scales[start:stop]))
    return [Clues(links) if links else _NO_LINKS for links in found]


@lru_cache(maxsize=8)
def _signed_tables(meaning: SpanLabels) -> NDArray[np.float64]:
    tables = relation_tables(meaning).astype(np.float64)
    return np.concatenate([tables, -tables])


_NO_LINKS = Clues()
