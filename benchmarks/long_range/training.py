"""`Labeler` with and without long-range clues, at its defaults, with CRFsuite beside it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gugo_engine import Engine, Labeler
from gugo_engine.corpus import Corpus, read_corpus

from ..paper import crfsuite
from ..paper.cache import Cache, timed
from ..paper.data import Labels, Part, Split, join
from ..paper.labelers import SharingLabeler
from ..paper.tables import markdown
from .scoring import f1, gain, wholly_right

CORPORA = ("snips", "anystyle", "ncbi_disease", "bc5cdr")
ENCODED = ("snips", "ncbi_disease")
_CRFSUITE_PENALTIES, _CRFSUITE_STEPS = (0.3, 0.1, 0.03), 100
_TURNS = 5


def read(folder: Path) -> list[Corpus]:
    return [read_corpus(folder / f"{name}.jsonl") for name in ("train", "dev", "test")]


def _part(corpus: Corpus) -> Part:
    return Part(corpus.fragments, corpus.labels or [])


def _fit(labeler: Labeler, train: Corpus, dev: Corpus) -> Labeler:
    return labeler.fit(*_part(train), train.documents, dev=(*_part(dev), dev.documents))


def _run(folder: Path, encoder: str | None, long_range: bool, cache: Cache) -> dict[str, Any]:
    train, dev, test = parts = read(folder)
    labeler = Labeler(encoder=None)
    if encoder is not None:  # Both settings get the same networks.
        split = Split(folder.name, folder.name, encoder, "word", *map(_part, parts))
        labeler = SharingLabeler(split, 0, "fitted", cache)
    labeler.long_range = long_range
    boards = _fit(labeler, train, dev).boards(test.fragments, test.documents)
    scores, clues = [board.scores for board in boards], [board.clues for board in boards]
    results = Engine().label_batch(scores, each=clues, logits=True)
    return {
        "labels": labeler.decode(boards),
        "proved": np.mean([result.optimal for result in results]),
        "families": [family for stage in labeler._fitted for family in stage.families],
    }


def crfsuite_labels(folder: Path, cache: Cache) -> Labels:
    """At the penalty that does best on dev."""
    train, dev, test = read(folder)
    both, runs = join([_part(dev), _part(test)]), []
    for penalty in _CRFSUITE_PENALTIES:
        run = partial(crfsuite.run, _part(train), both, "word", penalty, _CRFSUITE_STEPS)
        runs.append(cache.get(f"{folder.name}/crfsuite-{penalty}", run).labels)
    return max(runs, key=lambda labels: f1(dev, labels[: len(dev)]))[len(dev) :]


def accuracy(data: Path, corpora: Sequence[str], encoder: str | None, cache: Cache) -> str:
    rows = []
    for name in corpora:
        test = read(data / name)[2]
        chain, full = (
            cache.get(
                f"{name}/labeler-{'encoder' if encoder else 'plain'}-{long_range}",
                partial(_run, data / name, encoder, long_range, cache),
            )
            for long_range in (False, True)
        )
        old, new = chain["labels"], full["labels"]
        rows.append(
            [
                name,
                *(f"{f1(test, x):.1f}" for x in (crfsuite_labels(data / name, cache), old, new)),
                gain(test, old, new),
                f"{wholly_right(test, old):.1f} to {wholly_right(test, new):.1f}",
                f"{full['proved']:.1%}",
                ", ".join(full["families"]) or "none",
            ]
        )
    header = ["Corpus", "CRFsuite", "`long_range=False`", "Default", "Gain (95% interval)"]
    table = markdown([*header, "Wholly right, %", "Proved", "Families kept"], rows)
    return f"## Test span F1, encoder {encoder}\n\n{table}"


def costs(data: Path, corpora: Sequence[str]) -> str:
    """Processor seconds: one fit of each, and the least of several predictions taken in turns."""
    rows = []
    for name in corpora:
        train, dev, test = read(data / name)
        fits = [
            timed(partial(_fit, Labeler(None, long_range=on), train, dev)) for on in (False, True)
        ]
        calls = [partial(labeler.predict, test.fragments, test.documents) for labeler, _ in fits]
        predicts = np.min([[timed(call)[1] for call in calls] for _ in range(_TURNS)], axis=0)
        pairs = [seconds for _, seconds in fits], predicts
        rows.append([name, *(f"{new:.3g} / {old:.3g} = {new / old:.1f}" for old, new in pairs)])
    table = markdown(["Corpus", "`fit`", "`predict`"], rows)
    return f"## Processor seconds, the default over `long_range=False`\n\n{table}"
