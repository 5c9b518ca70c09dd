"""python -m benchmarks.confidences.corpora DATA_FOLDER [--corpora ...] [--models FOLDER]

The default labeler's probabilities on test sets, and the solvers that label them. Times are on one
thread.
"""

import argparse
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from gugo_engine import Corpus, Engine, Labeler, Tagged, read_corpus

from ..decoding.timing import in_turns, print_table, short

CORPORA = ("snips", "anystyle", "addresses", "bc5cdr")
ENGINE = Engine(threads=1)
_BINS = 10
_LENGTHS = (40, 400)  # Sentences of one document.


def calibration_error(tagged: list[Tagged], test: Corpus) -> float:
    chances = np.array([each.probability for each in tagged])
    right = [each.labels == gold for each, gold in zip(tagged, test.labels or (), strict=True)]
    bins = np.minimum(_BINS * chances, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - right)).sum() / len(chances))


def probabilities(model: Labeler, test: Corpus) -> list[str]:
    tag = partial(model.tag, test.fragments, test.documents, search=ENGINE)
    tagged = tag(confidence=True)
    plain, *others = in_turns([tag, partial(tag, confidence=True), partial(tag, n_best=5)], 1)
    return [
        f"{np.mean([each.confidences_exact for each in tagged]):.1%}",
        f"{calibration_error(tagged, test):.3f}",
        short(1e6 * plain / len(test)),
        *(f"{seconds / plain:.1f}" for seconds in others),
    ]


def routes(model: Labeler, test: Corpus) -> list[str]:
    boards = model.boards(test.fragments, test.documents)
    scores, each = [board.scores for board in boards], [board.clues for board in boards]
    label = partial(ENGINE.label_batch, scores, each=each, logits=True)
    results = label()
    ran = Counter(name for result in results for name in set(result.stats.route))
    return [
        f"{len(boards):,}",
        f"{np.mean([result.optimal for result in results]):.1%}",
        short(1e6 * in_turns([label], 0.5)[0] / len(boards)),
        ", ".join(f"`{name}` {count:,}" for name, count in ran.most_common() if name != "viterbi"),
    ]


def growth(model: Labeler, test: Corpus) -> list[str]:
    """The same sentences as ten short documents and as one long one."""
    sentences = test.fragments[: _LENGTHS[1]]
    groups = [[k // length for k in range(len(sentences))] for length in _LENGTHS]
    row = []
    for asked in ({}, {"confidence": True}, {"n_best": 5}):
        calls = [partial(model.tag, sentences, each, search=ENGINE, **asked) for each in groups]
        apart, together = in_turns(calls, 1)
        row.append(f"{10 * together / apart:.1f}")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--models", type=Path, help="a folder that keeps models between runs")
    options = parser.parse_args()
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.corpora:
            train, test = (
                read_corpus(options.data / name / f"{s}.jsonl") for s in ("train", "test")
            )
            if not (folder := (options.models or Path(scratch)) / name).exists():
                Labeler().fit(train.fragments, train.labels, train.documents).save(folder)
            found[name] = Labeler.load(folder), test
    header = ["Corpus", "Exact", "Calibration error", "`tag`, µs", "`confidence`", "`n_best=5`"]
    print_table(header, [[name, *probabilities(*each)] for name, each in found.items()])
    header = ["Corpus", "Boards", "Proved", "µs a board", "Boards that needed more than Viterbi"]
    print_table(header, [[name, *routes(*each)] for name, each in found.items()])
    linked = [[name, *growth(*each)] for name, each in found.items() if each[0].needs_documents()]
    print_table(["Ten times the length", "`tag`", "`confidence`", "`n_best=5`"], linked)


if __name__ == "__main__":
    main()
