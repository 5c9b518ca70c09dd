"""A family of boards, and its .npz file."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gugo_engine import Boundary, Clues, Count, Engine, Labeling, Link, Transition

Array = NDArray[Any]


@dataclass(frozen=True)
class Family:
    """Boards that share their clues, but for each one's own links and counts."""

    name: str
    scores: list[Array]  # each (n, C), as logits
    start: Array
    transitions: dict[tuple[int, ...], Array]  # by offsets
    links: list[Array] | None = None  # each (pairs, 2)
    link_table: Array | None = None
    single_run: bool = False  # at most one run of each label
    optimum: Array | None = None
    gold: list[Array] | None = None
    counts: list[Array] | None = None  # each has rows (label, at least, at most)

    @property
    def width(self) -> int:
        return len(self.start)

    @property
    def is_chain(self) -> bool:
        own = self.links is not None or self.counts is not None
        return list(self.transitions) == [(0, 1)] and not own and not self.single_run

    @cached_property
    def clues(self) -> Clues:
        counts = [Count(label, at_most=1, runs=True) for label in range(self.width)]
        tables = [Transition(table, offsets) for offsets, table in self.transitions.items()]
        return Clues([Boundary(self.start), *tables, *(counts if self.single_run else [])])

    def own_clues(self) -> list[Any] | None:
        """For each board, its link or a list of its clues."""
        links = None
        if self.links is not None and self.link_table is not None:
            links = [Link(pairs, self.link_table) for pairs in self.links]
        if self.counts is None:
            return links
        counts = [[Count(*row) for row in rows.tolist()] for rows in self.counts]
        if links is None:
            return counts
        return [[link, *each] for link, each in zip(links, counts, strict=True)]

    def label(self, engine: Engine) -> list[Labeling]:
        return engine.label_batch(self.scores, self.clues, each=self.own_clues(), logits=True)

    def terms(self, board: int) -> list[tuple[tuple[int, ...], Array]]:
        """Every use of a transition or a link, as its squares and its table."""
        length = len(self.scores[board])
        terms = [
            (tuple(start + offset for offset in offsets), table)
            for offsets, table in self.transitions.items()
            for start in range(length - offsets[-1])
        ]
        if self.links is not None and self.link_table is not None:
            terms += [(tuple(pair), self.link_table) for pair in self.links[board].tolist()]
        return terms

    def score(self, board: int, labels: Any) -> float:
        """A labeling's score, worked out without the engine."""
        labels = np.asarray(labels)
        runs = labels[np.r_[True, labels[1:] != labels[:-1]]]
        if self.single_run and len(set(runs.tolist())) < len(runs):
            return -np.inf
        if self.counts is not None:
            label, at_least, at_most = self.counts[board].T
            used = np.bincount(labels, minlength=self.width)[label]
            if np.any((used < at_least) | (used > at_most)):
                return -np.inf
        own = self.scores[board][np.arange(len(labels)), labels].sum(dtype=np.float64)
        shared = sum(table[tuple(labels[list(at)])] for at, table in self.terms(board))
        return float(own + self.start[labels[0]] + shared)

    def subset(self, boards: list[int]) -> "Family":
        def pick(values: Any) -> Any:
            return None if values is None else [values[board] for board in boards]

        optimum = None if self.optimum is None else self.optimum[boards]
        parts = {name: pick(getattr(self, name)) for name in ("scores", "links", "gold", "counts")}
        return replace(self, optimum=optimum, **parts)


def read_family(path: Path) -> Family:
    """docs/speed.md gives the arrays of the file."""
    with np.load(path) as file:
        data = dict(file)
    cuts = data["starts"][1:-1]

    def by_board(name: str) -> list[Array] | None:
        rows = data.get(name)
        return None if rows is None else [rows[rows[:, 0] == b, 1:] for b in range(len(cuts) + 1)]

    return Family(
        path.stem,
        np.split(data["scores"], cuts),
        data["start_weights"],
        {
            tuple(map(int, key.split("_")[1:])): table
            for key, table in data.items()
            if key.startswith("transition_")
        },
        by_board("links"),
        data.get("link_table"),
        bool(data["single_run"]),
        data.get("optimum"),
        np.split(data["gold"], cuts) if "gold" in data else None,
        by_board("counts"),
    )
