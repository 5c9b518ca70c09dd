"""Priors from text: a frozen encoder under one small network for each fold of the training data.

Each network scores the fold that it did not see, which gives honest priors to fit clue weights
on. On new text they vote, so no further network has to be trained on the whole.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from ..errors import ModelError
from ..files.storage import Arrays
from ..text.batches import in_batches
from .encoder import Encoder
from .network import Network, Settings, train
from .training import seeded_training
from .windows import Rows

_LEAST_LOG_PRIOR = -25.0  # A label that a fold never saw is unlikely, not impossible.
_EMBEDDED_AT_ONCE = 20_000  # Fragments.
# Saved models hold this text's vector, so it never changes.
_PROBE = "Seven herons left the Tagus in 1984, unhurriedly."


@dataclass(frozen=True)
class Priors:
    encoder: Encoder
    networks: Sequence[Network]

    def log_priors(self, sequences: Sequence[Sequence[str]], unit: str) -> Rows:
        """(N, C), through all the sequences."""
        parts = [np.empty((0, self.networks[0].output.out_features), np.float32)]
        for batch in in_batches(sequences, map(len, sequences), _EMBEDDED_AT_ONCE):
            parts.append(_vote(self.networks, self.encoder.embed(batch, unit)))
        return np.concatenate(parts)

    def arrays(self) -> Arrays:
        found = {"probe": _probe(self.encoder)}
        for number, network in enumerate(self.networks):
            for name, tensor in network.state_dict().items():
                found[f"network.{number}.{name}"] = tensor.cpu().numpy()
        return found


def fit_priors(
    encoder: Encoder,
    vectors: Sequence[Rows],
    labels: Sequence[NDArray[np.int32]],
    importance: NDArray[np.float32],
    folds: NDArray[np.int64],
    classes: int,
    settings: Settings,
    seed: int,
    report: Callable[[int, int], None],
) -> tuple[Priors, Rows]:
    """The priors, and each example's out-of-fold log-priors, end to end. Fold -1 is dev."""
    examples = list(zip(vectors, labels, strict=True))
    dev = [example for example, fold in zip(examples, folds, strict=True) if fold < 0]
    owner = np.repeat(folds, [len(row) for row in labels])
    log_priors = np.empty((len(owner), classes), np.float32)
    networks, count = [], int(folds.max()) + 1
    with seeded_training(seed, encoder.device):
        for fold in range(count):
            # A corpus of one short sequence has nothing to leave out.
            chosen = np.flatnonzero((folds >= 0) & (folds != fold)).tolist() or [0]
            seen = [examples[i] for i in chosen]
            network = Network(encoder.dimension, classes, settings).to(encoder.device)
            # With no dev, the loss on the training data never says stop.
            limited = settings if dev else replace(settings, epochs=min(settings.epochs, 60))
            losses = train(network, seen, dev or seen, limited, importance[chosen])
            for epoch, _ in enumerate(losses, 1):
                report(100 * fold + 100 * epoch // (epoch + 6), 100 * count)
            unseen = [vectors[i] for i in np.flatnonzero(folds == fold).tolist()]
            log_priors[owner == fold] = _vote([network], unseen)
            networks.append(network)
    if dev:
        log_priors[owner < 0] = _vote(networks, [rows for rows, _ in dev])
    report(100 * count, 100 * count)
    return Priors(encoder, networks), log_priors


def read_networks(arrays: Arrays, classes: int) -> list[Network]:
    """The networks of `Priors.arrays`, on the CPU. Raises what `storage.reading` calls damage."""
    networks: list[Network] = []
    (dimension,) = arrays["probe"].shape
    while not networks or f"network.{len(networks)}.centre" in arrays:
        prefix = f"network.{len(networks)}."
        mlp, states = arrays[f"{prefix}hidden.weight"].shape
        with torch.device("meta"):  # Sizes come from the file, so nothing is allocated on trust.
            network = Network(dimension, classes, Settings(hidden=states // 2, mlp=mlp))
        state = {name: arrays[prefix + name] for name in network.state_dict()}
        if not all(a.dtype == np.float32 and (np.abs(a) < 1e9).all() for a in state.values()):
            raise ValueError(f"{prefix}* holds a value that is not a weight")
        if not (state["spread"] > 1e-9).all():
            raise ValueError(f"{prefix}spread is not positive")
        network.load_state_dict({k: torch.tensor(a) for k, a in state.items()}, assign=True)
        networks.append(network.eval().requires_grad_(False))
    return networks


def attach(encoder: Encoder, networks: Sequence[Network], probe: Rows) -> Priors:
    """A name can come to mean another encoder, whose vectors would give nonsense in silence."""
    now = _probe(encoder)
    if now.shape != probe.shape or not np.abs(now - probe).max() <= 0.02 * np.abs(now).max():
        raise ModelError(
            f"{encoder.name!r} is not the encoder that this model was trained with: "
            "give load that one as encoder=, or train again"
        )
    return Priors(encoder, [network.to(encoder.device) for network in networks])


def _probe(encoder: Encoder) -> Rows:
    return np.asarray(encoder.embed([[_PROBE]], "text")[0][0])


def _vote(networks: Sequence[Network], vectors: Sequence[Rows]) -> Rows:
    mean = np.mean([np.concatenate(network.logits(vectors)) for network in networks], axis=0)
    return torch.from_numpy(mean).log_softmax(1).clamp(min=_LEAST_LOG_PRIOR).numpy()
