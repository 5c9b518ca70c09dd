"""The paper's network for priors, a BiLSTM under an MLP, and the loop that trains it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..text.batches import by_length
from .training import AveragedDescent
from .windows import Rows

Example = tuple[Rows, NDArray[np.int32]]  # A sequence's vectors (n, D) and labels (n,); n > 0.

_SCORED_AT_ONCE = 4096  # Fragments, padding included.


@dataclass(frozen=True)
class Settings:
    hidden: int = 192  # In each direction.
    mlp: int = 200
    dropout: float = 0.3
    learning_rate: float = 1e-3
    batch: int = 32  # Sequences.
    least_steps: int = 16  # An epoch; a small corpus gets smaller batches to make them up.
    epochs: int = 60
    patience: int = 3  # Epochs without a better dev loss.
    averaging: float = 2.0  # The weights kept are a moving average over about this many epochs.
    folds: int = 4


SETTINGS = {
    "default": Settings(),
    # The paper gives no dropout, patience or folds, so those are ours.
    "paper": Settings(
        hidden=384, learning_rate=1e-4, least_steps=1, epochs=5000, patience=20, averaging=0.0
    ),
}


class Batch(NamedTuple):
    vectors: Tensor  # (B, n, D), padded at the end
    mask: Tensor  # (B, n)
    labels: Tensor  # (B, n); -1 is unknown
    importance: Tensor | None = None  # (B,): how many times each sequence counts, if not once


class Network(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, dimension: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(dimension))
        self.register_buffer("spread", torch.ones(dimension))
        # Two one-way LSTMs on padded input get the fused CPU kernel, which packed input does not.
        self.rightward = nn.LSTM(dimension, settings.hidden, batch_first=True)
        self.leftward = nn.LSTM(dimension, settings.hidden, batch_first=True)
        self.hidden = nn.Linear(2 * settings.hidden, settings.mlp)
        self.output = nn.Linear(settings.mlp, classes)
        self.dropout = settings.dropout

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's weights lie apart, and cuDNN would gather them again in every call."""
        super().__setstate__(state)
        self.rightward.flatten_parameters()
        self.leftward.flatten_parameters()

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """Logits (B, n, C). Padding comes last in both directions, so no real row depends on it."""
        rows = torch.arange(len(mask), device=mask.device)[:, None]
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        inputs = self._drop((vectors - self.centre) / self.spread)
        right = self.rightward(inputs)[0]
        left = self.leftward(inputs[rows, mirror])[0][rows, mirror]
        states = self._drop(torch.cat([right, left], dim=2))
        logits: Tensor = self.output(self.hidden(states).relu())
        return logits

    def loss(self, batch: Batch) -> Tensor:
        """Summed over the batch's fragments."""
        logits = self(batch.vectors, batch.mask).transpose(1, 2)
        labels = batch.labels.masked_fill(~batch.mask, -1)
        losses = nn.functional.cross_entropy(logits, labels, ignore_index=-1, reduction="none")
        return losses.sum() if batch.importance is None else losses.sum(1) @ batch.importance

    def dev_loss(self, batches: Sequence[Batch]) -> float:
        return sum(float(self.loss(batch)) for batch in batches)

    def logits(self, sequences: Sequence[Rows]) -> list[Rows]:
        """An (n, C) array for each sequence."""
        found = [np.empty((0, self.output.out_features), np.float32)] * len(sequences)
        with torch.inference_mode():
            for members in _by_length(sequences):
                padded = _pad([sequences[i] for i in members], self.centre.device)
                for i, rows in zip(members, self(*padded).cpu().numpy(), strict=True):
                    found[i] = rows[: len(sequences[i])]
        return found

    def _drop(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        # Several times quicker on a CPU than the Bernoulli draws of nn.Dropout.
        return values * torch.rand_like(values).ge_(self.dropout).div_(1 - self.dropout)


def train(
    network: Network,
    examples: Sequence[Example],
    dev: Sequence[Example],
    settings: Settings,
    importance: NDArray[np.float32] | None = None,
) -> Iterator[float]:
    """Trains by Adam, yields each epoch's dev loss, and leaves `network` as it was at the least.

    `importance` weighs each example. All randomness is drawn from torch's generator.
    """
    device = network.centre.device
    _standardize(network, [vectors for vectors, _ in examples])
    lengths = torch.tensor([len(labels) for _, labels in examples])
    size = max(1, min(settings.batch, len(examples) // settings.least_steps))
    memory = max(1.0, settings.averaging * len(examples) / size)
    # One divisor for all batches: a fragment of a short sequence weighs as much as any other.
    divisor = size * float(lengths.float().mean())
    dev_batches = [
        _batch([dev[i] for i in members], device)
        for members in _by_length([vectors for vectors, _ in dev])
    ]
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    # The second term makes the first, poor weights fade quickly.
    descent = AveragedDescent(network, optimizer, lambda step: max(1 / memory, 4 / (step + 3)))
    least, waited = float("inf"), 0
    for _ in range(settings.epochs):
        groups = (lengths * (1 + 0.2 * torch.rand(len(lengths)))).argsort().split(size)
        for group in torch.randperm(len(groups)).tolist():
            members = groups[group].tolist()
            batch = _batch([examples[i] for i in members], device)
            if importance is not None:
                batch = batch._replace(importance=torch.from_numpy(importance[members]).to(device))
            descent.step(network.loss(batch) / divisor)
        loss = descent.average.dev_loss(dev_batches)
        yield loss
        waited += 1
        if loss < least:
            least, waited = loss, 0
            descent.keep()
        if waited == settings.patience:
            break
    descent.finish()
    network.requires_grad_(False)


def _standardize(network: Network, sequences: Sequence[Rows]) -> None:
    count = sum(map(len, sequences))
    mean = sum(vectors.sum(axis=0, dtype=np.float64) for vectors in sequences) / count
    variance = sum(np.square(vectors - mean).sum(axis=0) for vectors in sequences) / count
    network.centre.copy_(torch.tensor(mean, dtype=torch.float32))
    # The floor keeps a dimension that barely varies from being blown up into noise.
    spread = np.sqrt(variance + 0.01 * np.mean(variance) + 1e-6)
    network.spread.copy_(torch.tensor(spread, dtype=torch.float32))


def _by_length(sequences: Sequence[Rows]) -> Iterator[list[int]]:
    """Batches of indices with like lengths. Empty sequences are left out."""
    lengths = [len(rows) for rows in sequences]
    return by_length(compress(range(len(lengths)), lengths), lengths, _SCORED_AT_ONCE)


def _pad(sequences: Sequence[Rows], device: torch.device) -> tuple[Tensor, Tensor]:
    vectors = pad_sequence([torch.from_numpy(rows) for rows in sequences], batch_first=True)
    lengths = torch.tensor([len(rows) for rows in sequences])
    return vectors.to(device), (torch.arange(vectors.shape[1]) < lengths[:, None]).to(device)


def _batch(examples: Sequence[Example], device: torch.device) -> Batch:
    labels = pad_sequence([torch.from_numpy(labels) for _, labels in examples], batch_first=True)
    return Batch(*_pad([vectors for vectors, _ in examples], device), labels.long().to(device))
