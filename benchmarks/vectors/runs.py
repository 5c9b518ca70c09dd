"""One model, trained and measured. Call it in a new process, for the sake of its memory."""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from gugo_engine import Engine, Labeler, read_corpus

CASES = {"as given": str, "lower": str.lower, "upper": str.upper, "title": str.title}
_TURNS = 7


class Run(NamedTuple):
    f1: list[float]  # In each of `CASES`.
    fit: float
    predict: float
    peak_megabytes: float
    model_megabytes: float


def run(folder: Path, encoder: str | None) -> Run:
    train, dev, test = (read_corpus(folder / f"{name}.jsonl") for name in ("train", "dev", "test"))
    labeler, started = Labeler(encoder), time.process_time()
    held_out = dev.fragments, dev.labels, dev.documents
    labeler.fit(train.fragments, train.labels, train.documents, held_out)
    fit, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert "torch" not in sys.modules
    with tempfile.TemporaryDirectory() as saved:
        labeler.save(saved)
        size = sum(path.stat().st_size for path in Path(saved).iterdir())
        times, engine = [], Engine(threads=1)
        for _ in range(_TURNS):  # A fresh model has seen none of the words.
            fresh, started = Labeler.load(saved), time.process_time()
            fresh.predict(test.fragments, test.documents, search=engine)
            times.append(time.process_time() - started)
    recased = ([[*map(case, words)] for words in test.fragments] for case in CASES.values())
    f1 = [100 * labeler.score(words, test.labels, test.documents) for words in recased]
    return Run(f1, fit, min(times), peak / 1024, size / 1e6)
