"""Families of boards: read from a folder of .npz files, or made from a seed."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gugo_engine import Boundary, Clues, Count, Engine, Labeling, Link, Scheme, Transition

Array = NDArray[Any]


@dataclass(frozen=True)
class Family:
    """Boards that share their clues, but for each one's own links."""

    name: str
    scores: list[Array]  # each (n, C), as logits
    start: Array
    transitions: dict[tuple[int, ...], Array]  # by offsets
    links: list[Array] | None = None  # each (pairs, 2)
    link_table: Array | None = None
    single_run: bool = False  # at most one run of each label
    optimum: Array | None = None
    gold: list[Array] | None = None

    @property
    def width(self) -> int:
        return len(self.start)

    @property
    def is_chain(self) -> bool:
        return list(self.transitions) == [(0, 1)] and self.links is None and not self.single_run

    @cached_property
    def clues(self) -> Clues:
        counts = [Count(label, at_most=1, runs=True) for label in range(self.width)]
        tables = [Transition(table, offsets) for offsets, table in self.transitions.items()]
        return Clues([Boundary(self.start), *tables, *(counts if self.single_run else [])])

    def own_clues(self) -> list[Link] | None:
        if self.links is None or self.link_table is None:
            return None
        return [Link(pairs, self.link_table) for pairs in self.links]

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
        own = self.scores[board][np.arange(len(labels)), labels].sum(dtype=np.float64)
        shared = sum(table[tuple(labels[list(at)])] for at, table in self.terms(board))
        return float(own + self.start[labels[0]] + shared)

    def subset(self, boards: list[int]) -> "Family":
        def pick(values: Any) -> Any:
            return None if values is None else [values[board] for board in boards]

        optimum = None if self.optimum is None else self.optimum[boards]
        parts = {name: pick(getattr(self, name)) for name in ("scores", "links", "gold")}
        return replace(self, optimum=optimum, **parts)


def read_family(path: Path) -> Family:
    """docs/speed.md gives the arrays of the file."""
    with np.load(path) as file:
        data = dict(file)
    cuts = data["starts"][1:-1]
    links = data.get("links")
    return Family(
        path.stem,
        np.split(data["scores"], cuts),
        data["start_weights"],
        {
            tuple(map(int, key.split("_")[1:])): table
            for key, table in data.items()
            if key.startswith("transition_")
        },
        None if links is None else [links[links[:, 0] == b, 1:] for b in range(len(cuts) + 1)],
        data.get("link_table"),
        bool(data["single_run"]),
        data.get("optimum"),
        np.split(data["gold"], cuts) if "gold" in data else None,
    )


def families(folder: Path | None, seed: int = 0) -> dict[str, Family]:
    if folder is None:
        made = [make(np.random.default_rng(seed)) for make in _MAKERS]
        return {family.name: family for family in made}
    found = {path.stem: read_family(path) for path in sorted(folder.glob("*.npz"))}
    if not found:
        raise SystemExit(f"{folder} holds no .npz file of boards")
    return found


def _noisy(rng: np.random.Generator, gold: Array, width: int, margin: float) -> Array:
    """A tagger's log-probabilities, when it sees the gold labels through noise."""
    scores = rng.gumbel(size=(len(gold), width)) + margin * np.eye(width)[gold]
    return np.asarray(scores - np.logaddexp.reduce(scores, 1, keepdims=True), dtype=np.float32)


def markov(rng: np.random.Generator, lengths: list[int], width: int, margin: float) -> Family:
    """Labels from a Markov chain, whose log-probabilities are the transition table."""
    table = rng.normal(0, 1.2, (width, width))
    table -= np.logaddexp.reduce(table, 1, keepdims=True)
    gold = [np.zeros(length, dtype=int) for length in lengths]
    for labels in gold:
        for at in range(1, len(labels)):
            labels[at] = np.argmax(table[labels[at - 1]] + rng.gumbel(size=width))
    scores = [_noisy(rng, labels, width, margin) for labels in gold]
    return Family("chain", scores, np.zeros(width), {(0, 1): table}, gold=gold)


def _chain(rng: np.random.Generator, boards: int = 200) -> Family:
    return markov(rng, rng.integers(3, 45, boards).tolist(), 20, 5)


def _high_order(rng: np.random.Generator) -> Family:
    family = _chain(rng, 30)
    far = {
        offsets: rng.normal(0, spread, (family.width,) * len(offsets))
        for offsets, spread in [((0, 1, 2), 0.1), ((0, 3), 0.25), ((0, 5), 0.25)]
    }
    return replace(family, name="high_order", transitions={**family.transitions, **far})


def _citations(rng: np.random.Generator) -> Family:
    width = 13
    gold = [np.repeat(rng.permutation(width)[:6], rng.integers(1, 7, 6)) for _ in range(60)]
    scores = [_noisy(rng, labels, width, 3) for labels in gold]
    table = {(0, 1): 2 * np.eye(width) - 2}
    return Family("citations", scores, np.zeros(width), table, single_run=True, gold=gold)


def documents(
    rng: np.random.Generator, lengths: list[int] | None = None, margin: float = 6
) -> Family:
    """Entity tags. Each mention of a name is linked to that name's next three."""
    names = ["O"] + [f"{prefix}-{kind}" for kind in "WXYZ" for prefix in "BI"]
    between, start, _ = Scheme("iob2").tables(names)
    kinds = (np.arange(len(names)) + 1) // 2
    gold, links = [], []
    for length in lengths or rng.integers(40, 400, 60).tolist():
        places = np.sort(rng.choice(length // 2, length // 10, replace=False)) * 2
        name_of = rng.integers(0, length // 30, len(places))
        labels = np.zeros(length, dtype=int)
        labels[places] = 1 + 2 * (name_of % 4)
        labels[places + 1] = np.where(name_of % 3 == 0, labels[places] + 1, 0)
        order = np.argsort(name_of, kind="stable")
        pairs = np.concatenate([np.c_[order[:-gap], order[gap:]] for gap in (1, 2, 3)])
        gold.append(labels)
        links.append(places[pairs[name_of[pairs[:, 0]] == name_of[pairs[:, 1]]]])
    scores = [_noisy(rng, labels, len(names), margin) for labels in gold]
    agree = np.where(kinds[:, None] == kinds, 0, -1.5)
    return Family("documents", scores, start, {(0, 1): between}, links, agree, gold=gold)


def tangled(rng: np.random.Generator, boards: int = 30, length: int = 40) -> Family:
    """Random links that no labeling can all please."""
    width = 5
    far = np.argwhere(np.triu(np.ones((length, length)), 2))
    links = [rng.permutation(far)[: length * 7 // 4] for _ in range(boards)]
    scores = [rng.normal(0, 0.5, (length, width)).astype(np.float32) for _ in range(boards)]
    # Without the penalty on agreement, one label on every square could please all links.
    between, linked = rng.normal(0, 0.75, (2, width, width)) - np.eye(width)
    return Family("tangled", scores, np.zeros(width), {(0, 1): between}, links, linked)


_MAKERS = (_chain, _high_order, _citations, documents, tangled)
