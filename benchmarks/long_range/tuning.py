"""Tuning dslim/bert-base-NER, which was trained on news, on web text; and a trained labeler."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gugo_engine import FunctionTagger, Labeler, PretrainedTagger, Tagger
from gugo_engine.corpus import Corpus, read_corpus
from gugo_engine.text.spans import spans

from ..paper.cache import Cache, timed
from ..paper.data import Labels
from ..paper.tables import markdown
from .scoring import f1, gain
from .training import read

MODEL = "dslim/bert-base-NER"
_LACKING = "MISC"  # A type of the model's that the corpus does not mark.
_FEW = 300  # Sentences.
_BINS = 10


def recorded_tagger(
    labels: list[str], scheme: str, scores: dict[tuple[str, ...], np.ndarray]
) -> Tagger:
    """The model's scores, computed once."""
    return FunctionTagger(lambda words: scores[tuple(words)], labels, logits=True, scheme=scheme)


def _record(sequences: list[list[str]]) -> tuple[list[str], str, dict[tuple[str, ...], np.ndarray]]:
    model = PretrainedTagger(MODEL, device="cpu")
    scores = [board.scores for board in model.sequence_boards(sequences)]
    return model.classes_, model.scheme, dict(zip(map(tuple, sequences), scores, strict=True))


def measure(tagger: Tagger, test: Corpus, dropped: str = "") -> tuple[Labels, float]:
    """The labels, and the calibration error of the spans' confidences over equal bins."""
    tagged = tagger.tag(test.fragments, test.documents, confidence=True)
    confidences, right = np.transpose(
        [
            (span.confidence, (span.start, span.stop, span.type) in spans(gold))
            for each, gold in zip(tagged, test.labels or (), strict=True)
            for span in each.spans
            if span.type != dropped
        ]
    )
    bins = np.minimum(_BINS * confidences, _BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, confidences - right)).sum() / len(right)
    kept = [["O" if x.endswith(f"-{dropped}") else x for x in each.labels] for each in tagged]
    return kept, float(error)


def table(folder: Path, cache: Cache) -> str:
    dev, test = (read_corpus(folder / f"{name}.jsonl") for name in ("dev", "test"))
    recorded = cache.get(f"{folder.name}/scores", lambda: _record(dev.fragments + test.fragments))
    old, error = measure(recorded_tagger(*recorded), test, _LACKING)
    rows = [[f"Untuned, {_LACKING} dropped", f"{f1(test, old):.1f}", "", f"{error:.3f}", "", ""]]
    order = np.random.default_rng(0).permutation(max(dev.documents) + 1)
    shuffled = np.argsort(order[dev.documents], kind="stable")  # Whole documents, at random.
    for chosen in (shuffled[:_FEW], range(len(dev))):
        data = [
            [column[i] for i in chosen] for column in (dev.fragments, dev.labels, dev.documents)
        ]
        tagger, seconds = timed(lambda data=data: recorded_tagger(*recorded).tune(*data))
        new, error = measure(tagger, test)
        figures = f"{f1(test, new):.1f}", gain(test, old, new), f"{error:.3f}", f"{seconds:.1f}"
        families = ", ".join(tagger.tuning_report_.long_range) or "none"
        rows.append([f"Tuned on {len(chosen):,} sentences", *figures, families])
    header = ["Model", "Span F1", "Gain (95% interval)", "Calibration error", "Seconds to tune"]
    return f"## {MODEL} on {folder.name}\n\n{markdown([*header, 'Families kept'], rows)}"


def trained_table(data: Path, corpora: Sequence[str]) -> str:
    """A trained labeler, tuned on a little more of the same text: three stretches of dev."""
    rows = []
    for name in corpora:
        train, dev, test = read(data / name)
        labeler = Labeler(encoder=None).fit(train.fragments, train.labels, train.documents)
        figures = [f1(test, labeler.predict(test.fragments, test.documents))]
        for part in (slice(100), slice(100, 200), slice(None)):
            labeler.tune(dev.fragments[part], (dev.labels or [])[part], dev.documents[part])
            figures.append(f1(test, labeler.predict(test.fragments, test.documents)))
        rows.append([name, *(f"{figure:.1f}" for figure in figures)])
    header = ["Corpus", "Untuned", "Tuned on 100", "On the next 100", "On all of dev"]
    return f"## Test span F1 of a trained labeler\n\n{markdown(header, rows)}"
