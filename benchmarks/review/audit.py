"""Fifty training sequences get one mistake each: half a wrong type, half a dropped span."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gugo_engine import Labeler, read_corpus
from gugo_engine.text.nesting import iob2_labels
from gugo_engine.text.spans import spans

PLANTED = 50
HEADERS = ["Corpus", "Seed", "Among the first 50", "Among the first 100", "Listed at all"]


def corrupted(labels: list[list[str]], seed: int) -> tuple[list[list[str]], set[int]]:
    rng, labels, marked = np.random.default_rng(seed), list(labels), list(map(spans, labels))
    types = sorted({kind for row in marked for _, _, kind in row})
    chosen = rng.choice([i for i, row in enumerate(marked) if row], PLANTED, replace=False).tolist()
    for number, index in enumerate(chosen):
        start, stop, kind = marked[index].pop(rng.integers(len(marked[index])))
        if number % 2 == 0:
            marked[index].append((start, stop, rng.choice([t for t in types if t != kind])))
        labels[index] = iob2_labels(marked[index], len(labels[index]))
    return labels, set(chosen)


def rows(data: Path, name: str, seeds: list[int]) -> Iterator[list[object]]:
    train = read_corpus(data / name / "train.jsonl")
    for seed in seeds:
        labels, planted = corrupted(train.labels, seed)
        mistakes = Labeler().audit(train.fragments, labels, train.documents)
        ranked = list(dict.fromkeys(mistake.sequence for mistake in mistakes))
        yield [name, seed, *(len(planted.intersection(ranked[:k])) for k in (50, 100, None))]
