"""The corpora of the experiments, and how each is split."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gugo_engine.corpus import read_corpus
from gugo_engine.corpus.metrics import evaluate

BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TASKS = ("recipes-cv", "recipes", "chunking", "abstracts", "reviews")
FOLDS = 5

Labels = list[list[str]]


class Part(NamedTuple):
    fragments: list[list[str]]
    labels: Labels

    def take(self, indices: Iterable[int]) -> "Part":
        chosen = list(indices)
        return Part([self.fragments[i] for i in chosen], [self.labels[i] for i in chosen])

    def cut(self, kept: slice) -> "Part":
        return Part(self.fragments[kept], self.labels[kept])


@dataclass(frozen=True)
class Split:
    name: str  # Unique to these three parts: the cache files runs under it.
    corpus: str
    encoder: str
    unit: str
    train: Part
    dev: Part
    test: Part


def read(path: Path) -> Part:
    corpus = read_corpus(path)
    assert corpus.labels is not None
    return Part(corpus.fragments, corpus.labels)


def join(parts: Iterable[Part]) -> Part:
    fragments, labels = zip(*parts, strict=True)
    return Part([row for rows in fragments for row in rows], [r for rows in labels for r in rows])


def standard_split(folder: Path, corpus: str) -> Split:
    """All settings are chosen on this split's dev."""
    if corpus == "chunking":
        train, test = (read(folder / corpus / f"{name}.txt") for name in ("train", "test"))
        parts = train.cut(slice(2000)), train.cut(slice(-500, None)), test.cut(slice(1000))
        return Split(corpus, corpus, MINILM, "word", *parts)
    files = [read(folder / corpus / f"{name}.jsonl") for name in ("train", "dev", "test")]
    return Split(corpus, corpus, BERT if corpus == "recipes" else MINILM, "text", *files)


def splits(folder: Path, task: str, seed: int) -> list[Split]:
    """One split; or, for "recipes-cv", folds of whole recipes that each seed deals anew."""
    standard = standard_split(folder, task.removesuffix("-cv"))
    if not task.endswith("-cv"):
        return [standard]
    everything = join([standard.train, standard.dev, standard.test])
    order = np.random.default_rng(seed).permutation(len(everything.labels)).tolist()
    found = []
    for fold in range(FOLDS):
        test = order[fold::FOLDS]
        rest = [index for index in order if index not in test]
        cut = len(rest) // 10
        parts = map(everything.take, (rest[cut:], rest[:cut], test))
        name = f"{task}/deal{seed}-fold{fold}"
        found.append(Split(name, standard.corpus, standard.encoder, standard.unit, *parts))
    return found


def quality(gold: Labels, predicted: Labels) -> float:
    """What settings are chosen by: span F1 where there are spans, and else micro F1."""
    found = evaluate(gold, predicted)
    return float(found["micro_f1"] if found["span_f1"] is None else found["span_f1"])
