"""python -m benchmarks.labeler DATA_FOLDER [--parts labeling dicts raw]

The chunking sample is the first 2,000 sentences of CoNLL-2000's train and the first 1,000 of its
test. Times are processor seconds on one thread; rivals take turns, and each one's least counts.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pycrfsuite

from gugo_engine import Engine, Labeler, read_corpus
from gugo_engine.corpus.metrics import evaluate

from .features import tagged_features, word_features

ROUNDS = 7
# Those of sklearn-crfsuite's tutorial, which most of its users keep.
CRFSUITE = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}

Rows = Sequence[Sequence[Any]]


def chunking(folder: Path, name: str, count: int) -> tuple[Rows, Rows, Rows]:
    """Words, parts of speech and labels."""
    blocks = (folder / "chunking" / f"{name}.txt").read_text().split("\n\n")[:count]
    columns = [list(zip(*map(str.split, block.splitlines()), strict=True)) for block in blocks]
    words, parts, labels = ([list(each[k]) for each in columns] for k in range(3))
    return words, parts, labels


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def train_crfsuite(rows: Rows, labels: Rows, path: Path) -> None:
    trainer = pycrfsuite.Trainer("lbfgs", CRFSUITE, verbose=False)
    for row, names in zip(rows, labels, strict=True):
        trainer.append(row, names)
    trainer.train(str(path))


def open_crfsuite(path: Path) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def span_f1(gold: Rows, found: Rows) -> str:
    return f"{100 * evaluate(gold, found)['span_f1']:.2f}"


def row(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {ours:.4f} s | {theirs:.4f} s | {theirs / ours:.2f} times |", flush=True)


def labeling(folder: Path, scratch: Path) -> None:
    words, _, labels = chunking(folder, "train", 2000)
    test, _, gold = chunking(folder, "test", 1000)
    ours, theirs, engine = scratch / "words", scratch / "words.crfsuite", Engine(threads=1)
    Labeler(encoder=None).fit(words, labels).save(ours)
    train_crfsuite(list(map(word_features, words)), labels, theirs)

    def their_labels(tagger: pycrfsuite.Tagger) -> Rows:
        return [tagger.tag(word_features(sentence)) for sentence in test]

    def their_marginals(tagger: pycrfsuite.Tagger) -> Rows:
        names, found = tagger.labels(), []
        for sentence in test:
            tagger.set(word_features(sentence))
            found.append([[tagger.marginal(n, i) for n in names] for i in range(len(sentence))])
        return found

    def fresh(load: Callable[[Path], Any], path: Path, call: Callable[[Any], Any]) -> float:
        model = load(path)
        return timed(lambda: call(model))[1]

    found = Labeler.load(ours).predict(test), their_labels(open_crfsuite(theirs))
    print(f"| span F1 | {span_f1(gold, found[0])} | {span_f1(gold, found[1])} | |")
    for name, our_call, their_call in [
        ("predict", lambda model: model.predict(test, search=engine), their_labels),
        ("predict_proba", lambda model: model.predict_proba(test, search=engine), their_marginals),
    ]:
        turns = [
            (fresh(Labeler.load, ours, our_call), fresh(open_crfsuite, theirs, their_call))
            for _ in range(ROUNDS)
        ]
        row(f"{name}, freshly loaded", *map(min, zip(*turns, strict=True)))
    turns = [
        (timed(lambda: Labeler.load(ours))[1], timed(lambda: open_crfsuite(theirs))[1])
        for _ in range(ROUNDS)
    ]
    row("load", *map(min, zip(*turns, strict=True)))
    print(f"| gugo label, one line | {min(one_line(ours) for _ in range(3)):.3f} s | | |")


def one_line(model: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "gugo_engine", "label", str(model), "-"]
    subprocess.run(command, input=b"Prices rose .\n", check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def dicts(folder: Path, scratch: Path) -> None:
    words, parts, labels = chunking(folder, "train", 2000)
    *test, gold = chunking(folder, "test", 1000)
    train_rows = list(map(tagged_features, words, parts))
    test_rows, theirs = list(map(tagged_features, *test)), scratch / "dicts.crfsuite"
    labeler, our_time = timed(lambda: Labeler(encoder=None).fit(train_rows, labels))
    _, their_time = timed(lambda: train_crfsuite(train_rows, labels, theirs))
    found = labeler.predict(test_rows), list(map(open_crfsuite(theirs).tag, test_rows))
    print(f"| span F1, same dicts | {span_f1(gold, found[0])} | {span_f1(gold, found[1])} | |")
    row("fit, same dicts", our_time, their_time)


def raw(folder: Path, scratch: Path) -> None:
    train, test = (read_corpus(folder / "anystyle" / f"{name}.jsonl") for name in ("train", "test"))
    Labeler(encoder=None).fit(train.fragments, train.labels).save(scratch / "citations")
    labeler = Labeler.load(scratch / "citations")
    from_text = labeler.tag([" ".join(words) for words in test.fragments])
    pairs = zip(from_text, labeler.predict(test.fragments), strict=True)
    share = sum(tagged.labels == labels for tagged, labels in pairs) / len(from_text)
    print(f"| citations labeled alike as raw strings and as words | {share:.1%} | | |")


PARTS = {part.__name__: part for part in (labeling, dicts, raw)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    print("| | Labeler | CRFsuite | Speed |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as made:
        for part in arguments.parts:
            PARTS[part](arguments.data, Path(made))
