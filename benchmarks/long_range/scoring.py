"""Span F1 on a test set, and a paired bootstrap interval for the gap between two systems."""

import numpy as np

from gugo_engine.corpus import Corpus
from gugo_engine.text.spans import spans

from ..paper.data import Labels

_RESAMPLES = 5000


def counts(test: Corpus, found: Labels) -> np.ndarray:
    """(documents, 2): twice the spans that are right, and the spans of gold and of `found`."""
    totals = np.zeros((max(test.documents) + 1, 2))
    for document, *rows in zip(test.documents, test.labels or (), found, strict=True):
        gold, ours = (set(spans(row)) for row in rows)
        totals[document] += 2 * len(gold & ours), len(gold) + len(ours)
    return totals


def f1(test: Corpus, found: Labels) -> float:
    return 100 * float(np.divide(*counts(test, found).sum(axis=0)))


def wholly_right(test: Corpus, found: Labels) -> float:
    return 100 * float(np.mean([a == b for a, b in zip(test.labels or (), found, strict=True)]))


def gain(test: Corpus, old: Labels, new: Labels) -> str:
    """With its 95% interval. Whole documents are drawn, since their sentences share errors."""
    before, after = counts(test, old), counts(test, new)
    chances = np.full(len(before), 1 / len(before))
    draws = np.random.default_rng(0).multinomial(len(before), chances, _RESAMPLES)
    gaps = np.divide(*(draws @ after).T) - np.divide(*(draws @ before).T)
    low, high = 100 * np.quantile(gaps, (0.025, 0.975))
    return f"{f1(test, new) - f1(test, old):+.1f} ({low:.1f} to {high:.1f})"
