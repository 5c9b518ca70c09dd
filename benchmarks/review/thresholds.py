"""A threshold is picked on a random half of a test set's documents, and tried on the other half.

The other half is itself a small sample, and so falls short more often than the true precision
does. Misses are therefore also counted on the whole test set.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pycrfsuite

from benchmarks.labeler.features import word_features
from gugo_engine import Corpus, Labeler, read_corpus
from gugo_engine.tagger.outcomes import Outcomes, outcomes, truths_of
from gugo_engine.tagger.threshold import pick
from gugo_engine.text.spans import SpanLabels

CORPORA = ("snips", "anystyle", "addresses", "bc5cdr")
HALVINGS = 200
HEADERS = ["Corpus", "Level", "Model", "Right"] + [
    f"{precision}: {figure}"
    for precision in (0.9, 0.95)
    for figure in ("accepted", "misses on the other half, the whole")
]
# Those of sklearn-crfsuite's tutorial, which most of its users keep.
CRFSUITE = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}


def ours(train: Corpus, test: Corpus, path: Path) -> dict[str, Outcomes]:
    if not path.exists():
        Labeler().fit(train.fragments, train.labels, train.documents).save(path)
    labeler = Labeler.load(path)
    tagged = labeler.tag(test.fragments, test.documents, confidence=True)
    return outcomes(tagged, truths_of(test.labels, labeler.classes_), test.documents)


def crfsuite(train: Corpus, test: Corpus, path: Path) -> dict[str, Outcomes]:
    """It has no probability for a span, so that is the least marginal of the span's labels."""
    if not path.exists():
        trainer = pycrfsuite.Trainer("lbfgs", CRFSUITE, verbose=False)
        for words, labels in zip(train.fragments, train.labels, strict=True):
            trainer.append(word_features(words), labels)
        trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    reader, rows = SpanLabels(tagger.labels()), {"sequence": [], "span": []}
    truths = truths_of(test.labels, tagger.labels())
    for words, truth, document in zip(test.fragments, truths, test.documents, strict=True):
        labels = tagger.tag(word_features(words))
        spans = reader.spans(labels)
        rows["sequence"].append((tagger.probability(labels), set(spans) == truth.spans, document))
        for span in spans:
            least = min(tagger.marginal(labels[i], i) for i in range(span[0], span[1]))
            rows["span"].append((least, span in truth.spans, document))
    return {level: Outcomes(*map(np.array, zip(*rows[level], strict=True))) for level in rows}


def halvings(found: Outcomes, documents: int, precision: float) -> list[str]:
    rng, shares, misses = np.random.default_rng(0), [], np.zeros(2, int)
    for _ in range(HALVINGS):
        first = (rng.permutation(documents) < documents // 2)[found.documents]
        with warnings.catch_warnings(action="ignore"):
            threshold = pick(Outcomes(*(column[first] for column in found)), precision, 0.95, "")
        accepted = found.probabilities >= threshold.value
        shares.append(accepted[~first].mean())
        misses += [
            found.right[among].sum() < precision * among.sum()
            for among in (accepted & ~first, accepted)
        ]
    return [f"{np.mean(shares):.1%}", f"{misses[0]}, {misses[1]}"]


def rows(data: Path, models: Path) -> Iterator[list[str]]:
    for name in CORPORA:
        train, test = (read_corpus(data / name / f"{split}.jsonl") for split in ("train", "test"))
        found = {
            "Labeler": ours(train, test, models / name),
            "CRFsuite": crfsuite(train, test, models / f"{name}.crfsuite"),
        }
        for level in ("sequence", "span"):
            for model, levels in found.items():
                row = [name, level, model, f"{levels[level].right.mean():.1%}"]
                for precision in (0.9, 0.95):
                    row += halvings(levels[level], test.documents[-1] + 1, precision)
                yield row
