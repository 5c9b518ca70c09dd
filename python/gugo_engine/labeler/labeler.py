"""Text in, labels out: priors from an encoder, clues mined from the training data, and a search."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..clues import Clues, Scheme
from ..clues.board import SequenceBoard
from ..engine import Engine, explain
from ..errors import InputError, ModelError
from ..files.storage import Folder, load_kind, reading, save_model
from ..learn.clue_set import ClueSet, MinedClue
from ..learn.feature_dicts import check_keys, given_features
from ..learn.features import detect_unit
from ..rules import RulesLike, as_rules
from ..tagger import Reason, Tagger
from ..tagger.base import ENGINES, Search
from ..tagger.estimator import DEFAULT_ENCODER, Estimator
from ..text.sequences import Fragments, Groups, as_sequences
from ..text.words import detect_cut
from .crfsuite import CRFsuiteCalls
from .pickles import upgraded
from .saved import PARAMS, Saved, listed
from .summed import Summed

if TYPE_CHECKING:
    from ..learn.examples import Examples
    from ..neural.encoder import Encoder
    from ..neural.priors import Priors

Progress = Callable[[str, int, int], None]

KIND = "gugo"
_CHOICES = {
    "network": ("default", "paper"),
    "weights": ("fitted", "observed"),
    "screen": (False, True),
    "long_range": (False, True),
}


class Labeler(CRFsuiteCalls, Estimator):
    """A sequence labeler in scikit-learn's manner.

    encoder: a Hugging Face model's name or folder; None for flat priors, which needs no torch.
    rules: a `Rules` or a TOML file, applied in every prediction and saved with the model.
    device: where torch runs; None picks CUDA, MPS or the CPU.
    progress: called with (stage, done, total) during `fit`.
    unit: "word" encodes a fragment in its sequence, "text" alone; None detects which.
    scheme: the span scheme to enforce; "auto" detects it, and None enforces none.
    network: "default", or "paper" for the paper's sizes and learning rate.
    weights: "fitted" by likelihood, or the paper's "observed" probabilities.
    screen: keep only the clues that pass the paper's chi-square test, on a tenth and then on all.
    long_range: learn clues that no chain can hold too. False trains the chain alone.
    """

    classes_: list[str]
    feature_keys_: tuple[str, ...]  # What every fragment must have; a string has only "text".
    _feature_columns: tuple[int | str, ...] = ()  # The command line's, kept for it.
    _clues: ClueSet
    _priors: "Priors | None"

    def __init__(
        self,
        encoder: Folder | None = DEFAULT_ENCODER,
        *,
        seed: int = 0,
        rules: RulesLike = None,
        device: str | None = None,
        progress: Progress | None = None,
        unit: str | None = None,
        scheme: str | None = "auto",
        network: str = "default",
        weights: str = "fitted",
        screen: bool = False,
        long_range: bool = True,
    ) -> None:
        self.encoder = encoder
        self.seed = seed
        self.rules = rules
        self.device = device
        self.progress = progress
        self.unit = unit
        self.scheme = scheme
        self.network = network
        self.weights = weights
        self.screen = screen
        self.long_range = long_range

    def fit(
        self,
        fragments: Fragments,
        labels: Iterable[Sequence[str | None]],
        groups: Groups = None,
        dev: tuple[Any, ...] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Trains on lists of lists of strings or feature dicts. A label of None is unknown.

        `groups` names each sequence's document, and a document is never split between folds.
        `dev`, (fragments, labels) or (fragments, labels, groups), helps decide when to stop and
        which clues to trust. `sample_weight` says how much each sequence counts.
        """
        # These import SciPy, which is slow and which labeling does without.
        from ..learn.examples import gather
        from ..learn.training import Plan, learn_clues

        self._check_params()
        rng = np.random.default_rng(self.seed)
        examples = gather(fragments, labels, groups, dev, rng, sample_weight, unknown=True)
        scheme = examples.scheme(self.scheme)
        if rules := as_rules(self.rules):
            rules.check(examples.classes)
        unit, keys = self.unit or detect_unit(examples.sequences), examples.feature_keys()
        progress = self.progress or (lambda stage, done, total: None)
        priors, log_priors = None, None
        if self.encoder is not None:
            if "text" not in keys:
                raise InputError(
                    'the encoder reads each feature dict\'s "text", and some have none: '
                    "add it, or give encoder=None"
                )
            priors, log_priors = self._fit_priors(examples, unit, progress)
        links = unit == "word" and "text" in keys
        plan = Plan(unit, scheme, self.weights, self.screen, self.long_range, links, int(self.seed))
        clues = learn_clues(examples, log_priors, plan, progress)
        self.cut_ = detect_cut(examples.sequences) if unit == "word" else Tagger.cut_
        self.feature_keys_, self._feature_columns = keys, ()
        self._tuning = self.tuning_report_ = None
        return self._adopt(clues, priors)

    def sequence_boards(self, fragments: Fragments) -> list[SequenceBoard]:
        """For each sequence, the `.scores` and `.clues` that the engine gets, and its `.priors`."""
        self._label_names()
        sequences = as_sequences(fragments)
        return self._clues.boards(sequences, self._log_priors(sequences))

    def predict(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[list[str]]:
        """A label for each fragment of each sequence."""
        if summed := self._summed(rules, search):
            return summed.labels(as_sequences(fragments), groups)
        return super().predict(fragments, groups, rules=rules, search=search)

    def predict_proba(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[NDArray[np.float64]]:
        """Each sequence's `(n, C)` marginals: of `classes_`, then of labels that rules add."""
        if summed := self._summed(rules, search):
            return summed.marginals(as_sequences(fragments), groups)
        return super().predict_proba(fragments, groups, rules=rules, search=search)

    def mined_clues(self, limit: int | None = None) -> list[MinedClue]:
        """The clues in words, each with its count, chi-square and weight; heaviest first."""
        self._label_names()
        if limit is not None and not (isinstance(limit, Integral) and limit >= 0):
            raise InputError(f"limit: {limit!r} is not None or a whole number from 0")
        return listed(self._clues, self._tuning, limit)

    def reasons(
        self, fragments: Sequence[str], board: SequenceBoard, labels: list[int]
    ) -> list[Reason]:
        (sequence,) = as_sequences([fragments])
        found = [Reason(*fired) for fired in self._clues.fired(sequence, labels)]
        if self.scheme_:
            bans = Clues([Scheme(self.scheme_)], labels=self.classes_)
            found += [
                Reason(f"not a valid {self.scheme_} span", tuple(term.squares), term.weight)
                for term in explain(board.scores, bans, labels, logits=True)
                if term.clue is not None and term.weight
            ]
        return found

    def engine(self, search: str) -> Engine:
        return ENGINES.get(search, Engine)(seed=self.seed)

    def save(self, folder: Folder) -> None:
        """Writes a folder of JSON and safetensors. It names the encoder and does not copy it."""
        self._label_names()
        self._check_params()
        encoder = self._priors.encoder if self._priors else None
        params = {name: getattr(self, name) for name in PARAMS}
        params |= {name: bool(params[name]) for name in ("screen", "long_range")}
        params |= {"seed": int(self.seed), "encoder": encoder and encoder.name}
        config, arrays = Saved(
            params,
            as_rules(self.rules),
            self._clues,
            self._tuning,
            self.cut_,
            self.feature_keys_,
            self._feature_columns,
            encoder and encoder.spacing,
        ).pack()
        save_model(folder, KIND, config, arrays | (self._priors.arrays() if self._priors else {}))

    @classmethod
    def load(
        cls, folder: Folder, device: str | None = None, *, encoder: Folder | None = None
    ) -> Self:
        """Opens a saved model. `encoder` says where its encoder is now, if that has moved."""
        config, arrays = load_kind(folder, KIND)
        with reading(folder):
            saved = Saved.unpack(config, arrays)
            labeler = cls(**saved.params, rules=saved.rules, device=device)
            labeler._check_params()
            if labeler.encoder is None and "probe" in arrays:
                raise ValueError("it has networks and names no encoder")
        clues, labeler._tuning, labeler.cut_ = saved.clues, saved.tuning, saved.cut
        labeler.feature_keys_, labeler._feature_columns = saved.feature_keys, saved.feature_columns
        if labeler.encoder is None:
            if encoder is not None:
                raise InputError(f"encoder: the model in {folder} was trained without one")
            return labeler._adopt(clues, None)
        from ..neural.priors import attach, read_networks

        with reading(folder):
            networks = read_networks(arrays, len(clues.labels))
        labeler.encoder = encoder or labeler.encoder
        try:
            opened = labeler._open_encoder(saved.spacing)
        except ModelError as error:
            hint = "if the model's encoder has moved, give its place as --encoder or encoder="
            raise ModelError(f"{error}; {hint}") from error
        return labeler._adopt(clues, attach(opened, networks, arrays["probe"]))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgraded(state))

    def _knows_feature(self, key: str, values: Iterable[Any]) -> bool:
        """Whether any clue reads one of these values under that key of a feature dict."""
        each = (list(given_features({key: value})) for value in values)
        return any(not names or self._clues.vocabulary.has_any(names) for names in each)

    def _summed(self, rules: RulesLike, search: Search) -> Summed | None:
        """A quicker stand-in, wherever it gives the same answers."""
        decoder = self._decoder(search)
        self._label_names()
        differs = (
            self.rules is not None
            or rules is not None
            or self._tuning is not None
            or len(self._clues.chain.conditioned)
            or decoder.search not in (None, "default")
            or decoder.engine._paper
            or type(self).sequence_boards is not Labeler.sequence_boards
        )
        return None if differs else Summed(self._clues, self._log_priors, decoder.engine)

    def _log_priors(self, sequences: Sequence[Sequence[str]]) -> NDArray[np.float32] | None:
        check_keys(sequences, self.feature_keys_)
        return self._priors.log_priors(sequences, self.unit_) if self._priors else None

    def _check_params(self) -> None:
        self._check_shared(**_CHOICES)

    def _open_encoder(self, spacing: str = "single") -> "Encoder":
        from ..neural.encoder import Encoder

        return Encoder(os.fspath(self.encoder or ""), self.device, spacing)

    def _fit_priors(
        self, examples: "Examples", unit: str, progress: Progress
    ) -> tuple["Priors", NDArray[np.float32]]:
        from ..neural.network import SETTINGS
        from ..neural.priors import fit_priors

        encoder, settings = self._open_encoder(), SETTINGS[self.network]
        vectors = encoder.embed(examples.sequences, unit, partial(progress, "Encoding"))
        return fit_priors(
            encoder,
            examples.pieces(vectors),
            np.split(examples.labels, examples.starts[1:-1]),
            examples.importance,
            examples.folds(settings.folds),
            len(examples.classes),
            settings,
            int(self.seed),
            partial(progress, "Training priors"),
        )

    def _adopt(self, clues: ClueSet, priors: "Priors | None") -> Self:
        self._clues, self._priors, self._long_range = clues, priors, clues.long_range
        self._hub_commit = priors.encoder.commit if priors else None
        self.classes_, self.unit_, self.scheme_ = list(clues.labels), clues.unit, clues.scheme
        return self
