"""MM-Tag's policy and value network, over whole games and one leaf at a time.

A sequence of n words has n + 1 states. State t holds the words up to and including word t, and the
t labels before it. In the last state the word is a zero vector, and only the value matters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ..guided import Leaves
from ..text.batches import by_length

# A sequence's words: (n, D) vectors from an encoder, or for each word the rows of its features.
Words = NDArray[np.float32] | list[list[int]]

# Doubt is a few hundredths a word; this brings it to the size of the value's other inputs.
DOUBT_SCALE = 30.0
WORDS_AT_ONCE = 8192  # Bounds the memory of the LSTM's gates.


@dataclass(frozen=True)
class Shape:
    labels: int
    dimension: int  # Of a word vector.
    features: int | None  # How many vectors are learned; None when an encoder gives them.
    word_hidden: int
    tag_hidden: int
    policy_hidden: int  # 0 gives the paper's linear policy.
    value_rank: int  # 0 gives the paper's linear value.


def lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    size = cell.shape[1]
    admit, keep, emit = gates[:, : 3 * size].sigmoid().chunk(3, dim=1)
    cell = torch.addcmul(keep * cell, admit, gates[:, 3 * size :].tanh())
    return emit * cell.tanh(), cell


def lstm_states(inputs: Tensor, recurrence: Tensor, before: Tensor | None = None) -> Tensor:
    """(B, T, 4H) projected inputs to (B, T, 2H): nn.LSTM gives only the last cell state."""
    if before is None:
        before = inputs.new_zeros(len(inputs), 2 * len(recurrence))
    output, cell = before.chunk(2, dim=1)
    states = []
    for projected in inputs.unbind(1):
        output, cell = lstm_step(torch.addmm(projected, output, recurrence), cell)
        states.append(torch.cat([output, cell], dim=1))
    return torch.stack(states, dim=1)


def _uniform(rows: int, columns: int, bound: float) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, columns).uniform_(-bound, bound))


class Network(nn.Module):
    """Each LSTM's state is projected to its own part, so a search computes the words' part once.

    The paper's heads add the two parts. Such a value is a function of the words plus one of the
    labels: it ranks two labelings alike whatever the words are. With `value_rank` the value also
    reads a tally along the game, to which each state adds a bilinear match of the two parts and a
    weight times its doubt: the probability that the policy withheld from the last label.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout = shape, dropout
        words, tags = shape.word_hidden, shape.tag_hidden
        # A part's columns: the policy's logits, its hidden layer, the value's logit, the match.
        self._columns = [shape.labels, shape.policy_hidden, 1, shape.value_rank]
        self.register_buffer("centre", torch.zeros(shape.dimension))
        self.register_buffer("scale", torch.ones(()))
        if shape.features is not None:
            self.vectors = _uniform(shape.features, shape.dimension, 1.0)
        self.word_input = nn.Linear(shape.dimension, 4 * words)
        self.word_recurrence = _uniform(words, 4 * words, words**-0.5)
        self.tag_input = _uniform(shape.labels, 4 * tags, 1.0)  # One-hot input: a row for a label.
        self.tag_recurrence = _uniform(tags, 4 * tags, tags**-0.5)
        self.word_part = nn.Linear(2 * words, sum(self._columns))
        self.tag_part = nn.Linear(2 * tags, sum(self._columns), bias=False)
        if shape.policy_hidden:
            self.policy_output = nn.Linear(shape.policy_hidden, shape.labels, bias=False)
        if shape.value_rank:
            self.tally = nn.Parameter(torch.zeros(2))  # Weights of doubt and of the words left.
        # The value starts flat, since a random one would steer the first searches by noise.
        self._value = shape.labels + shape.policy_hidden
        self.word_part.weight.data[self._value :] = 0
        self.word_part.bias.data[self._value :] = 0
        self.tag_part.weight.data[self._value] = 0
        self.tag_part.weight.data[self._value + 1 :] *= 4

    def standardize(self, sequences: Sequence[Words]) -> None:
        """Encoders differ widely in the mean and the size of their vectors."""
        if self.shape.features is None:
            sample = torch.from_numpy(np.concatenate(sequences[:: 1 + len(sequences) // 1000]))
            self.centre.copy_(sample.mean(dim=0))
            self.scale.copy_(1 / ((sample - sample.mean(dim=0)).square().mean().sqrt() + 1e-3))

    def expect(self, accuracy: float) -> None:
        """Centres the value on `accuracy`."""
        self.word_part.bias.data[self._value] = torch.tensor(accuracy).logit(eps=0.02)

    @property
    def device(self) -> torch.device:
        return self.tag_input.device

    def read_words(self, batch: Sequence[Words]) -> Tensor:
        """The word part of every state: (B, longest + 1, F)."""
        lengths = torch.tensor([len(words) for words in batch])
        if self.shape.features is None:
            flat = torch.from_numpy(np.concatenate(batch)).to(self.device)
            flat = (flat - self.centre) * self.scale
        else:
            bags = [bag for words in batch for bag in words]
            rows = torch.tensor([row for bag in bags for row in bag], dtype=torch.long)
            starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
            flat = functional.embedding_bag(
                rows.to(self.device), self.vectors, starts.to(self.device)
            )
        vectors = flat.new_zeros(len(batch), int(lengths.max()) + 1, self.shape.dimension)
        vectors[torch.arange(vectors.shape[1]) < lengths[:, None]] = self._drop(flat)
        parts, before = [], None
        for stretch in vectors.split(WORDS_AT_ONCE, dim=1):  # The gates are 4H wide.
            states = lstm_states(self.word_input(stretch), self.word_recurrence, before)
            parts.append(self.word_part(self._drop(states)))
            before = states[:, -1]
        return torch.cat(parts, dim=1)

    def _drop(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.dropout):
            return inputs
        return inputs * (torch.rand_like(inputs) >= self.dropout) / (1 - self.dropout)

    def heads(self, word_part: Tensor, tag_part: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The policy's logits, the linear value's logit, and the match."""
        words, tags = word_part.split(self._columns, -1), tag_part.split(self._columns, -1)
        logits = words[0] + tags[0]
        if self.shape.policy_hidden:
            logits = logits + self.policy_output((words[1] + tags[1]).relu_())
        return logits, (words[2] + tags[2])[..., 0], (words[3] * tags[3]).sum(dim=-1)

    def credit(self, doubt: Tensor) -> Tensor:
        return doubt * (self.tally[0] * DOUBT_SCALE if self.shape.value_rank else 0)

    def value(self, logit: Tensor, tally: Tensor, position: Tensor, length: Tensor) -> Tensor:
        if self.shape.value_rank:
            logit = logit + (tally + self.tally[1] * (length - position)) / length
        return logit.sigmoid()

    def forward(self, batch: Sequence[Words], labels: Tensor) -> tuple[Tensor, Tensor]:
        """Along (B, longest) labels: the log policy (B, longest, C) and values (B, longest + 1)."""
        states = lstm_states(functional.embedding(labels, self.tag_input), self.tag_recurrence)
        states = functional.pad(states, (0, 0, 1, 0))
        logits, logit, match = self.heads(self.read_words(batch), self.tag_part(states))
        log_policy = logits[:, :-1].log_softmax(dim=2)
        doubt = 1 - log_policy.detach().gather(2, labels[..., None])[..., 0].exp()
        tally = (match + functional.pad(self.credit(doubt), (1, 0))).cumsum(dim=1)
        position = torch.arange(tally.shape[1], device=self.device)
        length = torch.tensor([[len(words)] for words in batch], device=self.device)
        return log_policy, self.value(logit, tally, position, length)


class NetworkEvaluator:
    """Evaluates leaves of `sequences`: one step of the tag LSTM and the heads each."""

    @torch.inference_mode()
    def __init__(self, network: Network, sequences: Sequence[Words]) -> None:
        self.network = network
        lengths = [len(words) for words in sequences]
        self._lengths = np.array(lengths)
        self._starts = np.cumsum([0, *lengths]) + np.arange(len(lengths) + 1)
        self._word_parts = network.tag_input.new_empty(
            int(self._starts[-1]), network.word_part.out_features
        )
        for batch in by_length(np.flatnonzero(lengths).tolist(), lengths, WORDS_AT_ONCE, 64):
            parts = network.read_words([sequences[index] for index in batch])
            for index, part in zip(batch, parts, strict=True):
                rows = slice(self._starts[index], self._starts[index + 1])
                self._word_parts[rows] = part[: lengths[index] + 1]
        # A row: the tag LSTM's output and cell, then the tally with each next label's doubt in it.
        self._states = self._word_parts.new_empty(
            0, 2 * network.shape.tag_hidden + network.shape.labels
        )

    @torch.inference_mode()
    def __call__(self, leaves: Leaves) -> tuple[NDArray[Any], NDArray[Any]]:
        network, size = self.network, self.network.shape.tag_hidden
        if len(self._states) <= leaves.slots:
            self._states = self._states.new_empty(leaves.slots + 1, self._states.shape[1])
            self._states[0] = 0  # The row of slot -1.
        columns = [
            leaves.parent + 1,
            leaves.slot + 1,
            np.maximum(leaves.label, 0),
            self._starts[leaves.sequence] + leaves.position,
            leaves.position,
            self._lengths[leaves.sequence],
        ]
        parent, slot, label, row, position, length = torch.from_numpy(np.array(columns)).to(
            network.device
        )
        before = self._states.index_select(0, parent)
        gates = network.tag_input.index_select(0, label)
        gates.addmm_(before[:, :size], network.tag_recurrence)
        state = torch.cat(lstm_step(gates, before[:, size : 2 * size]), dim=1)
        if not leaves.position.all():
            state[position == 0] = 0
        logits, logit, match = network.heads(
            self._word_parts.index_select(0, row), network.tag_part(state)
        )
        policy = logits.softmax(dim=1)
        tally = before[:, 2 * size :].gather(1, label[:, None]) + match[:, None]
        self._states.index_copy_(0, slot, torch.cat([state, tally + network.credit(1 - policy)], 1))
        value = network.value(logit, tally[:, 0], position, length)
        return policy.cpu().numpy(), value.cpu().numpy()
