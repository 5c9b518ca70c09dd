"""Any transformers token-classification model as a source of priors, with no retraining."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_flag, as_int
from ..errors import InputError, ModelError
from ..files.storage import Folder, load_kind, reading, save_model
from ..rules import RulesLike, as_rules
from ..tagger import Tagger
from ..tagger.saved import Additions
from ..tagger.scorer import checked_scheme, scheme_of_names
from ..text.spans import prefix_of, span_labels, usual
from .model import HubModel
from .scorer import HubScorer

KIND = "pretrained"
_NAMES_OPTION = "--label-names (labels=)"

# Most taggers are fine-tuned on sentences, and break spans at positions that they never saw.
WINDOW = 126  # Subwords: 128 with the two special tokens.

# IOB1 and IOB2 share their label names, and model cards mistake one for the other, so the model
# is asked. Saved taggers hold the priors of the first sentence, so it never changes.
_PROBE = (
    "In 1891 Marie Curie left Warsaw for France to study at the University of Paris .",
    "Henry Ford paid $ 5 a day in Detroit , and General Motors bought a German firm in 1929 .",
    "The patient was given 20 mg of aspirin daily for diabetes and breast cancer .",
)
# Of the greatest logit. Half precision moves one by about 1%, and further training by far more.
_PROBE_TOLERANCE = 0.05


class PretrainedTagger(Tagger):
    """A transformers model, decoded under its span scheme and `rules`.

    name: a name on the Hugging Face hub, a folder, or a loaded model or pipeline.
    tokenizer: a loaded one; by default, the one saved with the model.
    scheme: a span scheme's name, or "none"; detected by default.
    labels: replace the model's label names, such as LABEL_0.
    window: how many subwords the model reads at once.
    revision: a branch, tag or commit on the hub.
    dtype: a torch dtype or its name; by default float32, or a loaded model's own.
    batch_size: windows in one call of the model; by default, what suits their length and device.
    """

    _scorer: HubScorer

    def __init__(
        self,
        name: Folder | Any,
        tokenizer: Any = None,
        *,
        rules: RulesLike = None,
        scheme: str | None = None,
        labels: Sequence[str] | None = None,
        window: int = WINDOW,
        device: str | None = None,
        revision: str | None = None,
        dtype: Any = None,
        batch_size: int | None = None,
    ) -> None:
        scheme, rules = checked_scheme(scheme), as_rules(rules)
        if hasattr(name, "task") and hasattr(name, "model"):
            name, tokenizer = name.model, name.tokenizer if tokenizer is None else tokenizer
        model = None
        if not isinstance(name, str | os.PathLike):
            model, name = name, getattr(name, "name_or_path", "")
        self.name = _located(name)
        window = as_int(window, "window", 1)
        batch_size = None if batch_size is None else as_int(batch_size, "batch_size", 1)
        self._model = HubModel(
            self.name, window, device, revision, dtype, batch_size, model, tokenizer
        )
        super().__init__(self._scorer_for(labels, scheme), rules)

    @property
    def scheme(self) -> str:
        return self.scheme_ or "none"

    def __repr__(self) -> str:
        return f"PretrainedTagger({self.name!r}, scheme={self.scheme!r})"

    def save(self, folder: Folder) -> None:
        """Writes the settings, rules and tuning. It names the transformers model, as `name`."""
        self.name, model = _located(self.name), self._model
        probe = _probe(model)
        if model.model is not None or model.tokenizer is not None:
            self._check_named(probe)
        params: dict[str, Any] = {"name": self.name, "scheme": self.scheme, "labels": self.classes_}
        params |= {"window": model.window, "revision": model.revision}
        params |= {"guessed": self._scorer.guessed, "crf": self._scorer.with_crf}
        config, arrays = Additions(self._fitted, self._tuned, as_rules(self.rules)).pack()
        save_model(folder, KIND, config | {"params": params}, arrays | {"probe": probe})

    @classmethod
    def load(
        cls,
        folder: Folder,
        device: str | None = None,
        *,
        encoder: Folder | None = None,
        dtype: Any = None,
        batch_size: int | None = None,
    ) -> Self:
        """Opens a saved tagger. `encoder` says where its model is now, if that has moved."""
        config, arrays = load_kind(folder, KIND)
        with reading(folder):
            params, probe = config["params"], arrays["probe"]
            name, revision = os.fspath(params["name"]), params["revision"]
            labels, window = tuple(params["labels"]), as_int(params["window"], "window", 1)
            scheme = checked_scheme(params["scheme"]) or "none"
            guessed, with_crf = (as_flag(params[key], key) for key in ("guessed", "crf"))
            fitted, tuned, rules = Additions.unpack(labels, config, arrays)
        try:
            tagger = cls(
                encoder or name,
                window=window,
                device=device,
                revision=None if encoder else revision,
                dtype=dtype,
                batch_size=batch_size,
                scheme="none",
            )
            if not _alike(_probe(tagger._model), probe):
                raise ModelError(f"{tagger.name!r} is not the model that {folder} was saved with")
        except ModelError as error:
            hint = "if the model has moved, give its place as --encoder or encoder="
            raise ModelError(f"{error}; {hint}") from error
        with reading(folder):
            names = _names(tagger._model.classifier.labels, labels)
            scorer = HubScorer(tagger._model, names, scheme, guessed, with_crf)
        tagger.rules = rules
        return tagger._hold(scorer, fitted, tuned)

    def _check_named(self, probe: NDArray[np.float32]) -> None:
        """A loaded model may have been trained since, or never have been on disk."""
        named = replace(self._model, name=self.name, model=None, tokenizer=None, fingerprint=None)
        with suppress(ModelError):
            if self.name and _alike(_probe(named), probe):
                return
        raise ModelError(
            f"a saved tagger names its model, and {self.name!r} does not hold this one: call "
            "save_pretrained on the model and its tokenizer, and set tagger.name to that folder"
        )

    def _scorer_for(self, labels: Sequence[str] | None, scheme: str | None) -> HubScorer:
        names = _names(self._model.classifier.labels, labels)
        with_crf, guessed = self._model.classifier.crf() is not None, scheme is None
        scheme = scheme or scheme_of_names(names)
        if guessed and with_crf and scheme[:3] in ("iob", "ioe"):
            scheme = "none"  # The CRF has learned which spelling its data had.
        elif guessed and scheme in ("iob2", "ioe2"):
            marked, bare = self._probed_edges(names, scheme[2].upper())
            # An IOB2 model slips now and then; an IOB1 model opens nearly every span with I.
            guessed = marked < 3 * max(bare, 1)
            if bare >= 3 * max(marked, 1):
                scheme = scheme[:3] + "1"
        return HubScorer(self._model, names, scheme, guessed, with_crf)

    def _probed_edges(self, names: Sequence[str], edge: str) -> tuple[int, int]:
        """How many spans of the probe have their `edge`, "B" or "E", and how many have I there."""
        known, seen = span_labels(tuple(names)), []
        for logits in self._model([sentence.split() for sentence in _PROBE]):
            columns = logits.argmax(axis=1).tolist()
            for start, stop, _ in known.spans([known.labels[column] for column in columns]):
                seen.append(prefix_of(known.marks[columns[start if edge == "B" else stop - 1]]))
        return seen.count(edge), seen.count("I")


def _located(name: Folder) -> str:
    return str(Path(name).resolve() if os.path.isdir(name) else name)


def _probe(model: HubModel) -> NDArray[np.float32]:
    return model.classifier.logits([_PROBE[0].split()])[0]


def _alike(now: NDArray[np.float32], saved: NDArray[np.float32]) -> bool:
    """A name can come to mean other weights, which a tuning would not fit."""
    allowed = _PROBE_TOLERANCE * np.abs(now).max()
    return now.shape == saved.shape and bool(np.abs(now - saved).max() <= allowed)


def _names(own: list[str], given: Sequence[str] | None) -> list[str]:
    """The label names, with `B_PER`, `b-PER` and BMES's `M-PER` in their usual spelling."""
    names = own if given is None else list(given)
    if len(names) != len(own) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{_NAMES_OPTION}: give {len(own)} names, one for each of the outputs")
    if any(name[:2].upper() in ("B-", "B_") for name in names):
        respelled = zip(usual(names), names, strict=True)
        names = [name if mark == "O" else mark for mark, name in respelled]
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise InputError(f"two outputs are called {repeated[0]!r}; give distinct {_NAMES_OPTION}")
    return names
