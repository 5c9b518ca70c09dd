"""Seeded boards of each kind, and the families that a run uses."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gugo_engine import Scheme

from .boards import Array, Family, read_family


def families(folder: Path | None, seed: int = 0) -> dict[str, Family]:
    """The folder's families, and made ones of each kind that it lacks."""
    paths = [] if folder is None else sorted(folder.glob("*.npz"))
    if folder is not None and not paths:
        raise SystemExit(f"{folder} holds no .npz file of boards")
    made = [make(np.random.default_rng(seed)) for make in _MAKERS]
    found = {family.name: family for family in [*made, *map(read_family, paths)]}
    joined = _with_transitions(np.random.default_rng(seed), found["all_different"])
    return dict(sorted({joined.name: joined, **found}.items()))


def _spans(types: int, cost: float) -> tuple[Array, Array, Array]:
    """IOB2's transitions and start, and a table that charges two labels for differing in type."""
    names = ["O"] + [f"{prefix}-T{kind}" for kind in range(types) for prefix in "BI"]
    between, start, _ = Scheme("iob2").tables(names)
    kinds = (np.arange(len(names)) + 1) // 2
    return between, start, np.where(kinds[:, None] == kinds, 0, -cost)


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
    table = 2 * np.eye(width) - 2
    return Family("citations", scores, np.zeros(width), {(0, 1): table}, single_run=True, gold=gold)


def documents(
    rng: np.random.Generator, lengths: list[int] | None = None, margin: float = 6
) -> Family:
    """Entity tags. Each mention of a name is linked to that name's next three."""
    between, start, agree = _spans(4, 1.5)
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
    scores = [_noisy(rng, labels, len(start), margin) for labels in gold]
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


def _all_different(rng: np.random.Generator, boards: int = 20, width: int = 56) -> Family:
    """Columns to match to a schema: each label at most once."""
    scores = [_noisy(rng, rng.permutation(width), width, 2) for _ in range(boards)]
    once = np.c_[np.arange(width), np.zeros(width, int), np.ones(width, int)]
    flat = np.zeros((width, width))
    return Family("all_different", scores, np.zeros(width), {(0, 1): flat}, counts=[once] * boards)


def _with_transitions(rng: np.random.Generator, family: Family, boards: int = 6) -> Family:
    """No longer an assignment problem, but one as hard as a travelling salesman's."""
    table = rng.normal(0, 0.3, (family.width, family.width))
    few = family.subset(list(range(min(boards, len(family.scores)))))
    return replace(few, name="all_different_transitions", transitions={(0, 1): table}, optimum=None)


def _linked_forms(rng: np.random.Generator, boards: int = 20, length: int = 100) -> Family:
    """Twelve fields that each open at most once, on scores that would open many, and ten links."""
    between, start, agree = _spans(12, 1.5)
    width = len(start)
    scores = [_noisy(rng, np.zeros(length, int), width, 2) for _ in range(boards)]
    far = np.argwhere(np.triu(np.ones((length, length)), 2))
    links = [rng.permutation(far)[:10] for _ in range(boards)]
    once = np.array([(label, 0, 1) for label in range(1, width, 2)])
    counts = [once] * boards
    return Family("linked_forms", scores, start, {(0, 1): between}, links, agree, counts=counts)


def same_word(rng: np.random.Generator, lengths: list[int], margin: float, cost: float) -> Family:
    """Words by Zipf's law, each linked to its last occurrence, as a `same_word` rule links them.

    The scores are noise, with O ahead by `margin` standard deviations.
    """
    between, start, agree = _spans(4, cost)
    scores, links = [], []
    for length in lengths:
        shares = 1 / np.arange(1, length // 5 + 1)
        words = rng.choice(len(shares), length, p=shares / shares.sum())
        order = np.argsort(words, kind="stable")
        pairs = np.c_[order[:-1], order[1:]][np.diff(words[order]) == 0]
        links.append(pairs[np.argsort(pairs[:, 1])])
        scores.append(rng.normal(size=(length, len(start))) + margin * np.eye(len(start))[0])
    return Family("same_word", scores, start, {(0, 1): between}, links, agree)


_MAKERS = (_chain, _high_order, _citations, documents, tangled, _all_different, _linked_forms)
