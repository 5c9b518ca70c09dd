"""Accuracy, training time, speed and size of each system, at the setting that is best on dev."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download

from gugo_engine import Engine, Labeler

from ..paper.cache import Cache, timed
from ..paper.data import MINILM
from ..paper.tables import markdown
from . import peers
from .data import Part, read

CORPORA = ("snips", "web_ner")


class System(NamedTuple):
    title: str
    train: Callable[[Part, Part, Path, Any], None]
    load: Callable[[Path], peers.Predict]
    settings: Sequence[Any]
    also_needs: str | None = None  # A hub model that the saved folder names and does not hold.


def _train_labeler(train: Part, dev: Part, folder: Path, encoder: str | None) -> None:
    Labeler(encoder).fit(*train, dev=dev).save(folder)


def _load_labeler(folder: Path) -> peers.Predict:
    labeler, engine = Labeler.load(folder), Engine(threads=1)
    return lambda part: labeler.predict(part.words, part.documents, search=engine)


_LABELER = _train_labeler, _load_labeler
_PENALTIES = [(0, 0.01), (0, 0.1), (0, 1), (0.03, 0.01), (0.1, 0.1)]
SYSTEMS = {
    "vectors": System("`Labeler()`", *_LABELER, ["vectors"]),
    "none": System("`Labeler(encoder=None)`", *_LABELER, [None]),
    "frozen": System("`Labeler` on a frozen MiniLM", *_LABELER, [MINILM], also_needs=MINILM),
    "crfsuite": System("CRFsuite", peers.train_crfsuite, peers.load_crfsuite, _PENALTIES),
    "spacy": System("spaCy `ner`", peers.train_spacy, peers.load_spacy, [0.1, 0.3]),
    "fine-tuned": System(
        "MiniLM, fine-tuned", peers.train_transformer, peers.load_transformer, [1e-4, 3e-4]
    ),
}


class Comparison:
    """The systems on one corpus. Each is trained once, and kept in the cache with its figures."""

    def __init__(self, corpus: Path, systems: Sequence[str], cache: Cache) -> None:
        self._corpus, self._cache = corpus.name, cache
        self._train, self._dev, self._test = read(corpus)
        self._runs = {
            name: [self._run(name, setting) for setting in SYSTEMS[name].settings]
            for name in systems
        }
        self._best = {
            name: max(runs, key=lambda run: run["dev"]) for name, runs in self._runs.items()
        }

    def _run(self, name: str, setting: Any) -> dict[str, Any]:
        system, key = SYSTEMS[name], f"{self._corpus}/{name}/{str(setting).replace('/', '--')}"
        folder = self._cache.folder / key

        def train() -> dict[str, float]:
            folder.mkdir(parents=True, exist_ok=True)
            _, seconds = timed(partial(system.train, self._train, self._dev, folder, setting))
            return {"seconds": seconds, "dev": self._dev.f1(system.load(folder)(self._dev))}

        return self._cache.get(key, train) | {"setting": setting, "folder": folder}

    def _label(self, name: str) -> tuple[Any, float]:
        """The model is opened anew, so that it remembers no word of the test set."""
        predict = SYSTEMS[name].load(self._best[name]["folder"])
        predict(Part(*(field[:20] for field in self._dev)))
        return timed(partial(predict, self._test))

    def _megabytes(self, name: str) -> float:
        files = [path for path in self._best[name]["folder"].rglob("*") if path.is_file()]
        if encoder := SYSTEMS[name].also_needs:
            files.append(Path(hf_hub_download(encoder, "model.safetensors")))
        return sum(path.stat().st_size for path in files) / 1e6

    def rows(self, rounds: int) -> list[list[str]]:
        """The systems take turns at labeling the test set, and each one's quickest round counts."""
        turns = [{name: self._label(name) for name in self._best} for _ in range(rounds)]
        words, rows = sum(map(len, self._test.words)), []
        for name, best in self._best.items():
            labels, seconds = min((turn[name] for turn in turns), key=lambda found: found[1])
            rows.append(
                [
                    f"`{self._corpus}`",
                    SYSTEMS[name].title,
                    f"{self._test.f1(labels):.1f}",
                    f"{best['seconds']:.1f}",
                    f"{float(f'{words / seconds:.2g}'):,.0f}",
                    f"{self._megabytes(name):.1f}",
                ]
            )
        return rows

    def searches(self) -> list[list[str]]:
        return [
            [
                f"`{self._corpus}`",
                SYSTEMS[name].title,
                "; ".join("{setting}: {dev:.1f}".format(**run) for run in runs),
            ]
            for name, runs in self._runs.items()
        ]


def tables(comparisons: Sequence[Comparison], rounds: int) -> str:
    header = ["Corpus", "System", "Span F1", "Training, s", "Words a second", "Size, MB"]
    results = markdown(header, [row for each in comparisons for row in each.rows(rounds)])
    searches = [row for each in comparisons for row in each.searches()]
    return f"{results}\n{markdown(['Corpus', 'System', 'Span F1 on dev, by setting'], searches)}"
