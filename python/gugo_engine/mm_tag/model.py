"""A trained MM-Tag network with its source of word vectors: fitted, played, packed and unpacked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch

from ..arrays import as_int
from ..files.storage import Arrays
from ..guided import Game, GuidedSearch
from ..learn.examples import Examples
from ..neural.encoder import Encoder
from ..neural.hub import choose_device
from ..neural.priors import Priors, attach
from ..neural.training import seeded_training
from ..text.batches import in_batches
from ..text.sequences import check_texts
from .network import Network, Shape
from .training import Labeled, Rounds, Trainer, play
from .words import LEARNED_DIMENSION, Vocabulary

_FRAGMENTS_AT_ONCE = 50_000  # 150 MB of BERT-base's vectors.
_WARM_EPOCHS = 40  # Only a cap: the warm start stops when dev accuracy does.
# The saved sizes, each with its least value.
_LAYERS = {"dimension": 1, "word_hidden": 1, "tag_hidden": 1, "policy_hidden": 0, "value_rank": 0}


@dataclass(frozen=True)
class Settings:
    """A layer is no wider than the word LSTM, nor than its size here."""

    tag_hidden: int
    policy_hidden: int
    value_rank: int
    dropout: float
    optimizer: str
    learning_rate: float  # Of the warm start.
    warm_rounds: Rounds  # After a warm start.
    cold_rounds: Rounds  # From scratch.


SETTINGS = {
    "default": Settings(
        tag_hidden=64,
        policy_hidden=128,
        value_rank=16,
        dropout=0.3,
        optimizer="adam",
        learning_rate=6e-3,
        # A search mostly sharpens its own policy, so with no gold term to hold it, a good policy
        # drifts towards its own mistakes.
        warm_rounds=Rounds(count=3, learning_rate=1e-3, gold_weight=4, noise=0.15),
        # An untried move has Q = 0, so without noise a rare label is soon never played again.
        cold_rounds=Rounds(count=20, learning_rate=6e-3, gold_weight=0, noise=0.25),
    ),
    "paper": Settings(
        tag_hidden=2**31,
        policy_hidden=0,
        value_rank=0,
        dropout=0,
        optimizer="adagrad",
        learning_rate=0.015,
        warm_rounds=Rounds(count=3, learning_rate=0.015, gold_weight=0, noise=0),
        cold_rounds=Rounds(count=20, learning_rate=0.015, gold_weight=0, noise=0),
    ),
}


@dataclass(frozen=True)
class Plan:
    encoder: str | None
    device: str | None
    unit: str
    settings: Settings
    hidden: int
    rounds: Rounds
    warm_start: bool
    seed: int


@dataclass(frozen=True)
class Model:
    network: Network
    source: Encoder | Vocabulary
    unit: str

    def play(self, sequences: Sequence[Sequence[str]], search: GuidedSearch) -> Iterator[Game]:
        check_texts(sequences)
        for batch in in_batches(sequences, map(len, sequences), _FRAGMENTS_AT_ONCE):
            yield from play(self.network, search, self.source.embed(batch, self.unit))

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        shape = self.network.shape
        config: dict[str, Any] = {"layers": {name: getattr(shape, name) for name in _LAYERS}}
        arrays = {f"network.{k}": v.cpu().numpy() for k, v in self.network.state_dict().items()}
        if isinstance(self.source, Vocabulary):
            return config | {"encoder": None, "features": self.source.features}, arrays
        config |= {"encoder": self.source.name, "spacing": self.source.spacing}
        config |= {"encoder_commit": self.source.commit}
        return config, arrays | Priors(self.source, []).arrays()


def fit(
    examples: Examples,
    plan: Plan,
    raw: GuidedSearch,
    search: GuidedSearch,
    progress: Callable[[str, int, int], None],
) -> Model:
    check_texts(examples.sequences)
    settings, device = plan.settings, choose_device(plan.device)
    source: Encoder | Vocabulary
    inputs: tuple[int, int | None]
    if plan.encoder is None:
        trained = np.repeat(~examples.dev, np.diff(examples.starts))
        texts = compress((text for row in examples.sequences for text in row), trained)
        source = Vocabulary.count([list(texts)], plan.unit)
        inputs = LEARNED_DIMENSION, len(source.features)
    else:
        source = Encoder(plan.encoder, plan.device)
        inputs = source.dimension, None
    words: Any = source.embed(examples.sequences, plan.unit, partial(progress, "Encoding"))
    inputs_of = examples.pieces(words)
    labels_of = np.split(examples.labels.astype(np.int64), examples.starts[1:-1])
    train, dev = (
        Labeled(list(compress(inputs_of, chosen)), list(compress(labels_of, chosen)))
        for chosen in (~examples.dev, examples.dev)
    )
    sizes = plan.hidden, settings.tag_hidden, settings.policy_hidden, settings.value_rank
    shape = Shape(len(examples.classes), *inputs, *(min(plan.hidden, size) for size in sizes))
    with seeded_training(plan.seed, device):
        network = Network(shape, settings.dropout).to(device)
        network.standardize(train.words)
        # A corpus of a few short sequences has nothing to hold out.
        judged = dev if dev.words else train
        trainer = Trainer(network, train, judged, settings.optimizer, plan.seed, progress)
        if plan.warm_start:
            trainer.warm_start(raw, _WARM_EPOCHS, settings.learning_rate)
        if plan.rounds.count:
            trainer.self_play(search, plan.rounds)
    return Model(network.requires_grad_(False), source, plan.unit)


def read_network(config: dict[str, Any], arrays: Arrays, labels: int) -> Network:
    """The network of `Model.pack`, on the CPU. Raises what `storage.reading` calls damage."""
    sizes = {
        key: as_int(config["layers"][key], key, least, 1 << 20) for key, least in _LAYERS.items()
    }
    features = None
    if config["encoder"] is None:
        names = config["features"]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError("features is not a list of strings")
        features = as_int(len(names), "the number of features", 1)
    elif arrays["probe"].shape != (sizes["dimension"],):
        raise ValueError("the encoder's vectors do not fit the network")
    with torch.device("meta"):  # The sizes are only claims until the arrays bear them out.
        network = Network(Shape(labels=labels, features=features, **sizes))
    weights = {}
    for name in network.state_dict():
        array = arrays[f"network.{name}"]
        if array.dtype != np.float32 or not np.all(np.abs(array) < 1e6):
            raise ValueError(f"{name} holds a value that is not a weight")
        weights[name] = torch.tensor(array)
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)


def open_source(config: dict[str, Any], arrays: Arrays, device: str | None) -> Encoder | Vocabulary:
    if config["encoder"] is None:
        return Vocabulary(config["features"])
    opened = Encoder(config["encoder"], device, config["spacing"], config["encoder_commit"])
    return attach(opened, [], arrays["probe"]).encoder
