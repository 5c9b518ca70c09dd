"""`Labeler`: a tagger that is trained on labeled text."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError, ModelError
from ..files.storage import Arrays, Folder, load_kind, reading, save_model
from ..learn import stored
from ..learn.clue_set import MinedClue
from ..learn.feature_dicts import given_features
from ..learn.features import detect_unit
from ..rules import RulesLike, as_rules
from ..tagger import Tagger
from ..tagger.estimator import Estimator
from ..tagger.saved import Additions, listed
from ..text.sequences import Fragments, Groups
from ..text.words import checked_cut, detect_cut
from .crfsuite import CRFsuiteMethods
from .scorer import ChainScorer

if TYPE_CHECKING:
    from ..learn.examples import Examples
    from ..learn.word_vectors import WordVectors
    from ..neural.encoder import Encoder
    from ..neural.priors import Priors
    from .audit import Mistake

Progress = Callable[[str, int, int], None]

KIND = "gugo"
VECTORS = "vectors"  # The default encoder, and before a colon the mark of any other table.
DEFAULT_TABLE = "sentence-transformers/all-MiniLM-L6-v2"
_SAVED = ("encoder", "seed", "unit", "scheme", "network", "weights", "screen", "long_range")
_CHOICES = {
    "network": ("default", "paper"),
    "weights": ("fitted", "observed"),
    "screen": (False, True),
    "long_range": (False, True),
}


class Labeler(CRFsuiteMethods, Estimator):
    """A sequence labeler in scikit-learn's manner.

    encoder: "vectors" adds pretrained word vectors to the features, and "vectors:NAME" those of
        another Hugging Face model or folder. None downloads nothing. NAME alone runs that model,
        frozen, under the paper's BiLSTMs, which needs torch.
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

    _scorer: ChainScorer
    _feature_columns: tuple[int | str, ...] = ()  # The command line's, kept for it.

    def __init__(
        self,
        encoder: Folder | None = VECTORS,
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
        labels: Iterable[Sequence[str | None]] | None = None,
        groups: Groups = None,
        dev: tuple[Any, ...] | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        spans: Iterable[Iterable[tuple[int, int, str]]] | None = None,
    ) -> Self:
        """Trains on lists of lists of strings or feature dicts. A label of None is unknown.

        `groups` names each sequence's document, and a document is never split between folds.
        `dev`, (fragments, labels) or (fragments, labels, groups), helps decide when to stop and
        which clues to trust. `sample_weight` says how much each sequence counts.

        `spans` can take the place of `labels`, and then does in `dev` too: for each sequence,
        (start, stop, type) triples, which may nest.
        """
        if spans is None:
            return self._fit_layer(fragments, labels, groups, dev, sample_weight)
        from .nested import fit_nested

        return fit_nested(self, fragments, spans, labels, groups, dev, sample_weight)

    def _fit_layer(
        self,
        fragments: Fragments,
        labels: Any,
        groups: Groups,
        dev: Any,
        sample_weight: ArrayLike | None,
        inner_labels: Sequence[str] = (),
    ) -> Self:
        # These import SciPy, which is slow and which labeling does without.
        from ..learn.examples import gather
        from ..learn.training import Plan, learn_clues

        self._check_params()
        rng = np.random.default_rng(self.seed)
        examples = gather(fragments, labels, groups, dev, rng, sample_weight, unknown=True)
        scheme = examples.scheme(self.scheme)
        if rules := as_rules(self.rules):
            rules.check([*dict.fromkeys([*examples.classes, *inner_labels])])
        unit, keys = self.unit or detect_unit(examples.sequences), examples.feature_keys()
        progress = self.progress or (lambda stage, done, total: None)
        priors, log_priors, vectors = None, None, None
        if self._has_network:
            if "text" not in keys:
                raise InputError(
                    'the encoder reads each feature dict\'s "text", and some have none: '
                    "add it, or give encoder=None"
                )
            priors, log_priors = self._fit_priors(examples, unit, progress)
        elif (
            self.encoder is not None
            and self.weights == "fitted"
            and any(map(any, examples.sequences))
        ):
            vectors = self._open_vectors()
        links = unit == "word" and "text" in keys
        plan = Plan(
            unit, scheme, self.weights, self.screen, self.long_range, links, int(self.seed), vectors
        )
        clues, fitted = learn_clues(examples, log_priors, plan, progress)
        self.cut_ = detect_cut(examples.sequences) if unit == "word" else Tagger.cut_
        self._feature_columns, self._inner = (), None
        return self._hold(ChainScorer(clues, priors, keys, self.encoder), fitted)

    @property
    def unit_(self) -> str:
        return self._scorer.clues.unit

    @property
    def feature_keys_(self) -> tuple[str, ...]:
        return self._scorer.feature_keys

    def audit(
        self, fragments: Fragments, labels: Iterable[Sequence[str | None]], groups: Groups = None
    ) -> list["Mistake"]:
        """Likely labeling mistakes, likeliest first. This labeler need not be fitted, and stays as
        it is: five copies are trained, each judging the fifth of the text that it did not see.
        """
        from .audit import find_mistakes

        self._check_params()
        fit = type(self)(**self.get_params()).set_params(progress=None).fit
        progress = self.progress or (lambda stage, done, total: None)
        return find_mistakes(fit, fragments, labels, groups, int(self.seed), progress)

    def mined_clues(self, limit: int | None = None) -> list[MinedClue]:
        """The clues in words, each with its count, chi-square and weight; heaviest first."""
        self._check_fitted()
        if limit is not None and not (isinstance(limit, Integral) and limit >= 0):
            raise InputError(f"limit: {limit!r} is not None or a whole number from 0")
        return listed(self._scorer.clues.listed(limit), self._fitted + self._tuned, limit)

    def save(self, folder: Folder) -> None:
        """Writes a folder of JSON and safetensors. Word vectors are copied; a network is named."""
        self._check_fitted()
        save_model(folder, KIND, *self._pack())

    @classmethod
    def load(
        cls, folder: Folder, device: str | None = None, *, encoder: Folder | None = None
    ) -> Self:
        """Opens a saved model. `encoder` says where its network is now, if that has moved."""
        return cls._unpack(*load_kind(folder, KIND), folder, device, encoder)

    def _pack(self) -> tuple[dict[str, Any], Arrays]:
        self._check_params()
        priors = self._scorer.priors
        params = {name: getattr(self, name) for name in _SAVED}
        params |= {name: bool(params[name]) for name in ("screen", "long_range")}
        params |= {"seed": int(self.seed), "encoder": self._scorer.encoder}
        config = {
            "params": params,
            "cut": self.cut_,
            "feature_keys": self.feature_keys_,
            "feature_columns": self._feature_columns,
            "spacing": priors and priors.encoder.spacing,
            "encoder_commit": priors and priors.encoder.commit,
        }
        arrays = priors.arrays() if priors else {}
        additions = Additions(self._fitted, self._tuned, as_rules(self.rules))
        for own_config, own_arrays in (stored.pack(self._scorer.clues), additions.pack()):
            config, arrays = config | own_config, arrays | own_arrays
        if self._inner is not None:
            from .nested import pack_inner

            config["inner"], arrays = pack_inner(self._inner, arrays)
        return config, arrays

    @classmethod
    def _unpack(
        cls,
        config: dict[str, Any],
        arrays: Arrays,
        folder: Folder,
        device: str | None,
        encoder: Folder | None,
    ) -> Self:
        with reading(folder):
            clues = stored.unpack(config, arrays)
            fitted, tuned, rules = Additions.unpack(clues.labels, config, arrays)
            params = {name: config["params"][name] for name in _SAVED}
            labeler, spacing = cls(**params, rules=rules, device=device), config["spacing"]
            labeler._check_params()
            commit = None if encoder else config["encoder_commit"]
            keys, columns = tuple(config["feature_keys"]), tuple(config["feature_columns"])
            if not (set(map(type, keys)) <= {str} and set(map(type, columns)) <= {int, str}):
                raise ValueError("feature_keys or feature_columns is not valid")
            checked_cut(config["cut"])
            if not labeler._has_network and "probe" in arrays:
                raise ValueError("it has networks and names no encoder")
            if "inner" in config:
                from .nested import unpack_inner

                labeler._inner = unpack_inner(cls, config["inner"], arrays, folder)
        labeler.cut_, labeler._feature_columns, priors = config["cut"], columns, None
        if labeler._has_network:
            from ..neural.priors import attach, read_networks

            with reading(folder):
                networks = read_networks(arrays, len(clues.labels))
            labeler.encoder = encoder or labeler.encoder
            try:
                opened = labeler._open_encoder(spacing, commit)
            except ModelError as error:
                hint = "if the model's encoder has moved, give its place as --encoder or encoder="
                raise ModelError(f"{error}; {hint}") from error
            priors = attach(opened, networks, arrays["probe"])
        elif encoder is not None:
            raise InputError(f"encoder: the model in {folder} holds all that it needs")
        return labeler._hold(ChainScorer(clues, priors, keys, labeler.encoder), fitted, tuned)

    def _knows_feature(self, key: str, values: Iterable[Any]) -> bool:
        """Whether any clue reads one of these values under that key of a feature dict."""
        each = (list(given_features({key: value})) for value in values)
        return any(not names or self._scorer.clues.vocabulary.has_any(names) for names in each)

    def _check_params(self) -> None:
        self._check_shared(**_CHOICES)

    @property
    def _has_network(self) -> bool:
        named = isinstance(self.encoder, str) and self.encoder.partition(":")[0] == VECTORS
        return self.encoder is not None and not named

    def _open_vectors(self) -> "WordVectors":
        from ..learn.pretrained_table import open_vectors

        _, colon, name = str(self.encoder).partition(":")
        return open_vectors(name if colon else DEFAULT_TABLE)

    def _open_encoder(self, spacing: str = "single", commit: str | None = None) -> "Encoder":
        from ..neural.encoder import Encoder

        return Encoder(os.fspath(self.encoder or ""), self.device, spacing, commit)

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
