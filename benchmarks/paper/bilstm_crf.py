"""The baseline: the labeler's own network and training loop, under a pytorch-crf layer.

It gets every advantage that is not a clue: the same vectors, weight averaging, the span scheme's
bans, early stopping on the F1 that is reported, and its own choice of settings for each corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from gugo_engine.neural.network import Batch, Network, Settings, train
from gugo_engine.neural.windows import Rows

from .cache import CachedEncoder
from .data import Labels, Part, Split, quality

GRID = [
    replace(Settings(patience=5), hidden=hidden, learning_rate=rate, dropout=dropout)
    for hidden, rate, dropout in [
        (96, 3e-3, 0.3),
        (96, 3e-3, 0.5),
        (192, 1e-3, 0.3),
    ]
]
# At the network's rate, transitions are still near their start when training stops.
_TRANSITION_RATE = 0.03


@dataclass(frozen=True)
class Scored:
    """A trained baseline's scores on the test set, and how it did on dev."""

    classes: list[str]
    emissions: list[Rows]
    transitions: dict[str, Tensor]
    dev_quality: float


class CrfNetwork(Network):
    def __init__(self, dimension: int, classes: list[str], settings: Settings) -> None:
        super().__init__(dimension, len(classes), settings)
        self.classes, self.crf = classes, CRF(len(classes), batch_first=True)

    def loss(self, batch: Batch) -> Tensor:
        return -self.crf(self(batch.vectors, batch.mask), batch.labels, batch.mask)

    def dev_loss(self, batches: Sequence[Batch]) -> float:
        """1 - F1; the likelihood only breaks ties."""
        gold, found, loss, size = [], [], 0.0, 0
        decoder = _decoder(self.classes, self.crf.state_dict())
        for batch in batches:
            vectors, mask, labels = batch.vectors, batch.mask, batch.labels
            emissions = self(vectors, mask)
            gold += [row[kept].tolist() for row, kept in zip(labels, mask, strict=True)]
            found += decoder.decode(emissions, mask)
            loss, size = loss - float(self.crf(emissions, labels, mask)), size + int(mask.sum())
        names = [[[self.classes[k] for k in row] for row in rows] for rows in (gold, found)]
        return 1 - quality(*names) + 1e-5 * loss / size

    def optimizer(self, learning_rate: float) -> torch.optim.Optimizer:
        rest = [value for name, value in self.named_parameters() if not name.startswith("crf.")]
        groups = [{"params": rest}, {"params": self.crf.parameters(), "lr": _TRANSITION_RATE}]
        return torch.optim.Adam(groups, learning_rate, fused=True)


def fit(split: Split, encoder: CachedEncoder, settings: Settings, seed: int) -> Scored:
    classes = sorted({label for row in split.train.labels + split.dev.labels for label in row})

    def examples(part: Part) -> list[tuple[Rows, np.ndarray]]:
        labels = [np.array([classes.index(name) for name in row], np.int32) for row in part.labels]
        return list(zip(encoder.embed(part.fragments, split.unit), labels, strict=True))

    seen, dev = examples(split.train), examples(split.dev)
    torch.manual_seed(seed)
    network = CrfNetwork(seen[0][0].shape[1], classes, settings)
    least = min(train(network, seen, dev, settings))
    emissions = network.logits(encoder.embed(split.test.fragments, split.unit))
    return Scored(classes, emissions, dict(network.crf.state_dict()), 1 - least)


def decode(runs: Sequence[Scored]) -> Labels:
    """The test labels of one run, or of several that vote by their mean scores."""
    classes = runs[0].classes
    state = {k: sum(run.transitions[k] for run in runs) / len(runs) for k in runs[0].transitions}
    decoder = _decoder(classes, state)
    found = []
    for rows in zip(*(run.emissions for run in runs), strict=True):
        mean = torch.from_numpy(np.mean(rows, axis=0))[None]
        (path,) = decoder.decode(mean, torch.ones(mean.shape[:2], dtype=torch.bool))
        found.append([classes[k] for k in path])
    return found


def _decoder(classes: list[str], state: dict[str, Tensor]) -> CRF:
    """The layer with the bans of IOB2, the only scheme among these corpora."""
    layer = CRF(len(classes), batch_first=True).requires_grad_(False)
    layer.load_state_dict(state)
    for b, name in enumerate(classes):
        if name.startswith("I-"):
            layer.start_transitions[b] = -1e4
            layer.transitions[[a[2:] != name[2:] for a in classes], b] = -1e4
    return layer
