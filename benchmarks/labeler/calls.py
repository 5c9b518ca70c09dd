"""The calls that people make, each beside a peer. A cell has the peer's time over ours."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pycrfsuite
import sklearn_crfsuite

from gugo_engine import Engine, Labeler, read_corpus

from ..decoding.timing import in_turns, short
from .features import word_features

TURNS = 9
ONE_THREAD = Engine(threads=1)
# Those of sklearn-crfsuite's tutorial, which most of its users keep.
CRFSUITE = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}

Rival = tuple[Callable[[], Any], Callable[[Any, Sequence[Any]], object], Sequence[Any]]


class Setting:
    """A corpus, and the models that are trained on it when they are first wanted.

    Of chunking, these are the first 2,000 sentences of train and the first 1,000 of test.
    """

    def __init__(self, corpus: Path, models: Path) -> None:
        suffix, most = (".txt", (2000, 1000)) if corpus.name == "chunking" else (".jsonl", ())
        train, test = (read_corpus(corpus / f"{name}{suffix}") for name in ("train", "test"))
        first, second = map(slice, most or (None, None))
        self.train, self.labels = train.fragments[first], (train.labels or [])[first]
        self.words = test.fragments[second]
        self.texts = [" ".join(words) for words in self.words]
        self.dicts = list(map(word_features, self.words))
        self.models = models
        models.mkdir(parents=True, exist_ok=True)

    def folder(self, name: str) -> Path:
        if not (path := self.models / name).exists():
            rows = list(map(word_features, self.train)) if name == "dicts" else self.train
            Labeler("vectors" if name == "vectors" else None).fit(rows, self.labels).save(path)
        return path

    def ours(self, name: str) -> Callable[[], Labeler]:
        return partial(Labeler.load, self.folder(name))

    def estimator(self) -> sklearn_crfsuite.CRF:
        if not (path := self.models / "crf.pickle").exists():
            crf = sklearn_crfsuite.CRF(**CRFSUITE).fit(
                list(map(word_features, self.train)), self.labels
            )
            path.write_bytes(pickle.dumps(crf))
        return pickle.loads(path.read_bytes())

    def tagger(self) -> pycrfsuite.Tagger:
        if not (path := self.models / "crfsuite").exists():
            crf = self.estimator()
            path.write_bytes(Path(crf.modelfile.name).read_bytes())
        tagger = pycrfsuite.Tagger()
        tagger.open(str(path))
        return tagger


def compare(ours: Rival, theirs: Rival, turns: int = TURNS) -> str:
    """Each is how to load a model, how to call it on some inputs, and all the inputs."""

    def seconds(load: Callable[[], Any], call: Callable[..., object], inputs: Any) -> float:
        call(model := load(), inputs[:1])
        started = time.process_time()
        call(model, inputs)
        return time.process_time() - started

    own, peer = map(min, zip(*((seconds(*ours), seconds(*theirs)) for _ in range(turns))))  # noqa: B905
    return f"{short(peer / own)} ({short(1e6 * own / len(ours[2]))} µs)"


def _batch(model: Labeler, rows: Sequence[Any]) -> object:
    return model.predict(rows, search=ONE_THREAD)


def _singly(model: Any, rows: Sequence[Any]) -> object:
    return [model.predict_single(row) for row in rows]


def text(s: Setting) -> str:
    """One raw text a call, default model; python-crfsuite"""

    def theirs(tagger: pycrfsuite.Tagger, texts: Sequence[str]) -> object:
        return [tagger.tag(word_features(text.split())) for text in texts]

    def ours(model: Labeler, texts: Sequence[str]) -> object:
        return [model.tag([text])[0].labels for text in texts]

    def serving() -> Labeler:
        (model := s.ours("vectors")()).predict(s.train)
        return model

    return compare((serving, ours, s.texts), (s.tagger, theirs, s.texts))


def single(s: Setting) -> str:
    """`predict_single` on feature dicts; sklearn-crfsuite"""
    return compare((s.ours("dicts"), _singly, s.dicts), (s.estimator, _singly, s.dicts))


def dicts(s: Setting) -> str:
    """`predict` on feature dicts; sklearn-crfsuite"""
    theirs = s.estimator, sklearn_crfsuite.CRF.predict, s.dicts
    return compare((s.ours("dicts"), _batch, s.dicts), theirs)


def words(s: Setting) -> str:
    """Words in a batch, no encoder; python-crfsuite"""

    def theirs(tagger: pycrfsuite.Tagger, rows: Sequence[list[str]]) -> object:
        return [tagger.tag(word_features(row)) for row in rows]

    return compare((s.ours("none"), _batch, s.words), (s.tagger, theirs, s.words))


def spacy_words(s: Setting) -> str:
    """Words in a batch, default model; spaCy's `ner`, untrained"""
    import spacy

    nlp = spacy.blank("en")
    ner = nlp.add_pipe("ner")
    for kind in {label.removeprefix("B-").removeprefix("I-") for row in s.labels for label in row}:
        ner.add_label(kind)
    nlp.initialize()

    def theirs(nlp: Any, rows: Sequence[list[str]]) -> object:
        return list(nlp.pipe(spacy.tokens.Doc(nlp.vocab, row) for row in rows))

    return compare((s.ours("vectors"), _batch, s.words), (lambda: nlp, theirs, s.words), 3)


def cold(s: Setting) -> str:
    """A new process that loads the default model and tags a line; `import numpy`"""
    ours = (
        f"import gugo_engine as g; g.Labeler.load({str(s.folder('vectors'))!r}).tag({s.texts[:1]})"
    )
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    run = partial(subprocess.run, check=True, env=environment)
    calls = [partial(run, [sys.executable, "-c", code]) for code in (ours, "import numpy")]
    own, peer = in_turns(calls, patience=3)
    return f"{short(peer / own)} ({short(1e3 * own)} ms)"


def threads(s: Setting) -> str:
    """Raw texts in a batch, on two threads; the same on one"""
    model, texts = s.ours("vectors")(), s.texts * (20_000 // len(s.texts))
    own, peer = in_turns([partial(model.tag, texts, search=Engine(threads=n)) for n in (2, 1)], 3)
    return short(peer / own)


PARTS = {part.__name__: part for part in (text, single, dicts, words, spacy_words, cold, threads)}
