"""MM-Tag (Lao et al. 2018): a left-to-right tagger that looks ahead by tree search."""

import importlib
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn, Self

import numpy as np

from ..arrays import as_int
from ..clues import Scheme
from ..errors import InputError, MissingExtraError, ModelError
from ..files.storage import Folder, load_kind, reading, save_model
from ..guided import Game, GuidedSearch
from ..learn.examples import gather
from ..learn.features import detect_unit
from ..tagger.estimator import DEFAULT_ENCODER, Estimator, GoldLabels
from ..text.sequences import Fragments, Groups, as_sequences, documents
from ..text.words import checked_cut, detect_cut

if TYPE_CHECKING:
    from .model import Model

KIND = "mm-tag"
MOST_HIDDEN = 4096
_SAVED = (
    *("seed", "unit", "scheme", "network", "hidden"),
    *("simulations", "exploration", "warm_start", "rounds"),
)


class MMTag(Estimator):
    """A policy and a value over the words and labels so far, and a search that they guide.

    `encoder`, `seed`, `device`, `progress`, `unit` and `scheme` are as for `Labeler`, except that
    `encoder=None` learns word vectors, and so still needs torch. `rules` must be None.

    network: "default", or "paper" for linear heads, AdaGrad and nothing added to the loss.
    hidden: the size of the word LSTM, which no other layer exceeds.
    simulations: K, for each position, in training and in prediction.
    exploration: the weight of the policy against the value in PUCT.
    warm_start: fit the policy to the gold labels before training by search.
    rounds: passes of training by search; None is 3 after a warm start, and else 20.
    """

    classes_: list[str]
    unit_: str
    cut_: str = "punctuation"  # How raw text is cut into words for this model.
    _model: "Model"
    _hub_commit: str | None = None  # Of the encoder, where it came from the hub.

    def __init__(
        self,
        encoder: Folder | None = DEFAULT_ENCODER,
        *,
        seed: int = 0,
        rules: None = None,
        device: str | None = None,
        progress: Callable[[str, int, int], None] | None = None,
        unit: str | None = None,
        scheme: str | None = "auto",
        network: str = "default",
        hidden: int = 200,
        simulations: int = 600,
        exploration: float = 1.0,
        warm_start: bool = True,
        rounds: int | None = None,
    ) -> None:
        _refuse(rules)
        self.encoder, self.seed, self.rules = encoder, seed, rules
        self.device, self.progress = device, progress
        self.unit, self.scheme = unit, scheme
        self.network, self.hidden = network, hidden
        self.simulations, self.exploration = simulations, exploration
        self.warm_start, self.rounds = warm_start, rounds

    def fit(
        self,
        fragments: Fragments,
        labels: GoldLabels,
        groups: Groups = None,
        dev: tuple[Fragments, GoldLabels] | None = None,
    ) -> Self:
        """Trains on lists of lists of strings.

        `dev` picks the weights to keep. Without it a tenth of the training data is held out, in
        whole documents as `groups` names them.
        """
        self._check_params()
        examples = gather(fragments, labels, groups, dev, np.random.default_rng(self.seed))
        scheme = examples.scheme(self.scheme)
        raw = self._search(examples.classes, scheme, 1)
        search = self._search(examples.classes, scheme, self.simulations)
        _need_torch()
        from .model import SETTINGS, Plan, fit

        settings = SETTINGS[self.network]
        rounds = settings.warm_rounds if self.warm_start else settings.cold_rounds
        plan = Plan(
            encoder=None if self.encoder is None else os.fspath(self.encoder),
            device=self.device,
            unit=self.unit or detect_unit(examples.sequences),
            settings=settings,
            hidden=int(self.hidden),
            rounds=rounds if self.rounds is None else replace(rounds, count=int(self.rounds)),
            warm_start=self.warm_start,
            seed=int(self.seed),
        )
        model = fit(examples, plan, raw, search, self.progress or (lambda *_: None))
        self.cut_ = detect_cut(examples.sequences)
        return self._adopt(model, examples.classes, scheme)

    def predict(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: None = None,
        search: str | None = None,
        simulations: int | None = None,
    ) -> list[list[str]]:
        """A label for each fragment. `search="argmax"` is the raw policy, with no lookahead."""
        _refuse(rules)
        if search not in (None, "default", "argmax"):
            raise InputError(
                f"search: MM-Tag has 'default' (its own) and 'argmax' (its policy), not {search!r}"
            )
        sequences = as_sequences(fragments)
        documents(groups, len(sequences))  # Checked only: each sequence is labeled alone.
        searcher = self._fitted_search(1 if search == "argmax" else simulations)
        games = self._model.play(sequences, searcher)
        return [[self.classes_[label] for label in game.labels.tolist()] for game in games]

    def play(self, fragments: Fragments, *, simulations: int | None = None) -> list[Game]:
        """As `predict`, with the visit counts and the value's forecasts of the accuracy."""
        search = self._fitted_search(simulations)
        return list(self._model.play(as_sequences(fragments), search))

    def save(self, folder: Folder) -> None:
        """Writes a folder of JSON and safetensors. It names the encoder and does not copy it."""
        self._fitted_search(None)
        self._check_params()
        params = {name: np.asarray(getattr(self, name)).item() for name in _SAVED}
        config, arrays = self._model.pack()
        fitted = {"labels": self.classes_, "unit": self.unit_, "scheme": self.scheme_}
        save_model(folder, KIND, {"params": params, "cut": self.cut_, **fitted, **config}, arrays)

    @classmethod
    def load(
        cls, folder: Folder, device: str | None = None, *, encoder: Folder | None = None
    ) -> Self:
        """Opens a saved model. `encoder` says where its encoder is now, if that has moved."""
        config, arrays = load_kind(folder, KIND)
        _need_torch()
        from ..neural.hub import choose_device
        from .model import Model, open_source, read_network

        with reading(folder):
            params = {name: config["params"][name] for name in _SAVED}
            tagger = cls(config["encoder"], device=device, **params)
            tagger._check_params()
            labels, unit, scheme = config["labels"], config["unit"], config["scheme"]
            if not isinstance(labels, list):
                raise ValueError("labels is not a list")
            if unit not in ("word", "text"):
                raise ValueError(f"unit is {unit!r}")
            tagger.cut_ = checked_cut(config["cut"])
            tagger._search(labels, scheme, tagger.simulations)
            network = read_network(config, arrays, len(labels))
        if encoder is not None and tagger.encoder is None:
            raise InputError(f"encoder: the model in {folder} was trained with none; leave it out")
        if encoder is not None:
            config = config | {"encoder": os.fspath(encoder), "encoder_commit": None}
            tagger.encoder = config["encoder"]
        try:
            source = open_source(config, arrays, device)
        except ModelError as error:
            hint = "if the model's encoder has moved, give its place as --encoder or encoder="
            raise ModelError(f"{error}; {hint}") from error
        return tagger._adopt(Model(network.to(choose_device(device)), source, unit), labels, scheme)

    def threshold(self, *arguments: object, **options: object) -> NoReturn:
        raise ModelError(
            "an MM-Tag model has no probabilities to set a threshold on; use a Labeler"
        )

    def _check_params(self) -> None:
        _refuse(self.rules)
        self._check_shared(network=("default", "paper"), warm_start=(False, True))
        as_int(self.hidden, "hidden", 1, MOST_HIDDEN)
        if self.rounds is not None:
            as_int(self.rounds, "rounds", 0 if self.warm_start else 1)

    def _search(self, labels: Sequence[str], scheme: str | None, simulations: int) -> GuidedSearch:
        bans = None if scheme is None else Scheme(scheme)
        return GuidedSearch(labels, bans, simulations=simulations, exploration=self.exploration)

    def _fitted_search(self, simulations: int | None) -> GuidedSearch:
        if not hasattr(self, "classes_"):
            raise ModelError("this MMTag is not fitted; call fit or load first")
        count = self.simulations if simulations is None else simulations
        return self._search(self.classes_, self.scheme_, count)

    def _adopt(self, model: "Model", labels: Sequence[str], scheme: str | None) -> Self:
        self._model, self._hub_commit = model, getattr(model.source, "commit", None)
        self.classes_, self.unit_, self.scheme_ = list(labels), model.unit, scheme
        return self


def _refuse(rules: object) -> None:
    if rules is not None:
        raise InputError(
            "rules: MM-Tag enforces only span schemes; for rules, train a Labeler (--method gugo)"
        )


def _need_torch() -> None:
    """The general message suggests training with no encoder, which would not help here."""
    try:
        importlib.import_module("..neural", __package__)
    except MissingExtraError:
        raise MissingExtraError(
            'MM-Tag needs torch, even with no encoder: run pip install "gugo_engine[neural]"'
        ) from None
