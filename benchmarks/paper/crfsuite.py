"""CRFsuite, given the features that clues are mined from, and no encoder."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import pycrfsuite

from gugo_engine.learn.vocabulary import extract

from .cache import timed
from .data import Labels, Part

PENALTIES = (10.0, 1.0, 0.1)  # CRFsuite's c2; its default is 1.


@dataclass(frozen=True)
class Run:
    labels: Labels
    seconds: float  # In the optimiser alone: features are extracted and loaded before.


def run(train: Part, test: Part, unit: str, penalty: float, steps: int = 2**31 - 1) -> Run:
    trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
    trainer.set_params(
        {"c2": penalty, "max_iterations": steps, "feature.possible_transitions": True}
    )
    for sequence, labels in zip(*train, strict=True):
        trainer.append(_items(sequence, unit), labels)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "model")
        _, seconds = timed(lambda: trainer.train(path))
        with tagger.open(path):
            return Run([tagger.tag(_items(sequence, unit)) for sequence in test.fragments], seconds)


def _items(sequence: list[str], unit: str) -> list[list[str]]:
    return [["bias", *features] for features in extract(sequence, unit)]
