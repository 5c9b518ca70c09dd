"""The corpora, each as train, dev and test."""

from pathlib import Path
from typing import NamedTuple

from gugo_engine import read_corpus
from gugo_engine.corpus.metrics import evaluate

Rows = list[list[str]]


class Part(NamedTuple):
    words: Rows
    labels: Rows
    documents: list[int]

    def where(self, kept: list[bool]) -> "Part":
        return Part(*([x for x, keep in zip(field, kept, strict=True) if keep] for field in self))

    def f1(self, found: Rows) -> float:
        return 100 * evaluate(self.labels, found)["span_f1"]


def read(folder: Path) -> tuple[Part, Part, Part]:
    dev, test = _part(folder / "dev.jsonl"), _part(folder / "test.jsonl")
    if (folder / "train.jsonl").exists():
        return _part(folder / "train.jsonl"), dev, test
    # web_ner has no train, so four in five documents of its dev serve.
    held = [document % 5 == 0 for document in dev.documents]
    return dev.where([not each for each in held]), dev.where(held), test


def _part(path: Path) -> Part:
    corpus = read_corpus(path)
    return Part(corpus.fragments, corpus.labels, list(corpus.documents))
