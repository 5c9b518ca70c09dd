"""Trains MM-Tag's network: a supervised warm start, then rounds of play by search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..guided import Game, GuidedSearch, Leaves
from ..neural.training import AveragedDescent
from ..text.batches import by_length
from .network import WORDS_AT_ONCE, Network, NetworkEvaluator, Words

PATIENCE = 4  # Epochs with no gain on dev, whose accuracy is too noisy to stop at the first.
STEPS_AN_EPOCH = 50  # A small corpus is repeated, so that patience means the same on it.
STEPS_AVERAGED = 50  # The shortest epoch, so that each judging sees mostly new weights.
TALLY_HASTE = 20  # Two weights must travel as far as hundreds do together.
LARGEST_GRADIENT = 500.0  # In norm.
SEQUENCES_A_STEP = 32
SEQUENCES_A_SEARCH = 256  # Played with the same weights, so that their leaves share batches.
OPTIMIZERS = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad}


@dataclass(frozen=True)
class Labeled:
    """Sequences, none empty, with their gold labels."""

    words: Sequence[Words]
    labels: Sequence[NDArray[np.int64]]


@dataclass(frozen=True)
class Rounds:
    """How to train by search."""

    count: int
    learning_rate: float
    gold_weight: float  # Of the supervised loss, beside the search's.
    noise: float  # The share of each prior that is random, so that unlikely moves get tried.


def play(network: Network, search: GuidedSearch, words: Sequence[Words]) -> list[Game]:
    return search.play(NetworkEvaluator(network, words), map(len, words))


def search_loss(
    network: Network,
    words: Sequence[Words],
    games: Sequence[Game],
    gold: Sequence[NDArray[np.int64]],
) -> Tensor:
    """The sum over states of (z - v)^2 - pi . log p, with z the accuracy that a game reached."""
    device = network.device
    log_policy, value = network(words, _padded([game.labels for game in games], device).long())
    shares = [game.visits / game.visits.sum(axis=1, keepdims=True) for game in games]
    reached = [
        np.full(len(labels) + 1, np.mean(game.labels == labels))
        for game, labels in zip(games, gold, strict=True)
    ]
    target = _padded([z.astype(np.float32) for z in reached], device, fill=-1)
    policy_term: Tensor = _padded([pi.astype(np.float32) for pi in shares], device) * log_policy
    value_term: Tensor = (target - value)[target >= 0].square()
    return value_term.sum() - policy_term.sum()


def gold_loss(
    network: Network, words: Sequence[Words], gold: Sequence[NDArray[np.int64]]
) -> Tensor:
    labels = _padded(gold, network.device, fill=-1)
    log_policy, _ = network(words, labels.clamp(min=0))
    return functional.nll_loss(
        log_policy.flatten(0, 1), labels.flatten(), ignore_index=-1, reduction="sum"
    )


def _padded(rows: Sequence[NDArray[np.generic]], device: torch.device, fill: int = 0) -> Tensor:
    tensors = [torch.from_numpy(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=fill).to(device)


def _share(step: int) -> float:
    """The plain mean of the first `STEPS_AVERAGED` steps, and a moving one after."""
    return 1 / min(step, STEPS_AVERAGED)


class Trainer:
    """Each stage leaves in `network` the running average of its weights that did best on `dev`."""

    def __init__(
        self,
        network: Network,
        train: Labeled,
        dev: Labeled,
        optimizer: str,
        seed: int,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self.network, self._train, self._dev, self._progress = network, train, dev, progress
        self._optimizer_class = OPTIMIZERS[optimizer]
        self._lengths = [len(labels) for labels in train.labels]
        self._rng = np.random.default_rng(seed)

    def warm_start(self, raw: GuidedSearch, epochs: int, learning_rate: float) -> None:
        """Fits the policy to the gold labels. `raw` is a search of one simulation."""
        self._begin(learning_rate)
        stale = 0
        for epoch in range(epochs):
            self._progress("Warm start", epoch, epochs)
            for chosen in self._epoch():
                for batch in self._batches(chosen):
                    self._descent.step(gold_loss(self.network, *self._pick(batch)))
            stale = 0 if self._judge(raw) else stale + 1
            if stale == PATIENCE:
                break
        self._progress("Warm start", epochs, epochs)
        self._descent.finish()
        self.network.expect(self._best_accuracy)

    def self_play(self, search: GuidedSearch, rounds: Rounds) -> None:
        """In a round, every sequence is labeled by search and the network learns from the game."""
        self._begin(rounds.learning_rate)
        for done in range(rounds.count):
            self._progress("Training by search", done, rounds.count)
            for order in self._epoch():
                for start in range(0, len(order), SEQUENCES_A_SEARCH):
                    self._learn_by_play(search, order[start : start + SEQUENCES_A_SEARCH], rounds)
            self._judge(search)
        self._progress("Training by search", rounds.count, rounds.count)
        self._descent.finish()

    def _learn_by_play(self, search: GuidedSearch, chosen: list[int], rounds: Rounds) -> None:
        games = dict(zip(chosen, self._explore(search, chosen, rounds.noise), strict=True))
        for batch in self._batches(chosen):
            words, gold = self._pick(batch)
            loss = search_loss(self.network, words, [games[index] for index in batch], gold)
            if rounds.gold_weight:
                loss = loss + rounds.gold_weight * gold_loss(self.network, words, gold)
            self._descent.step(loss)

    def _explore(self, search: GuidedSearch, chosen: list[int], noise: float) -> list[Game]:
        """Dropout stays on and moves are drawn, because the value learns only from mistakes."""
        words, _ = self._pick(chosen)
        evaluator = NetworkEvaluator(self.network, words)

        def noisy(leaves: Leaves) -> tuple[NDArray[Any], NDArray[Any]]:
            policy, value = evaluator(leaves)
            policy *= 1 - noise
            policy[
                np.arange(len(leaves)), self._rng.integers(policy.shape[1], size=len(leaves))
            ] += noise
            return policy.clip(max=1), value

        seed = int(self._rng.integers(2**31))
        return search.play(noisy if noise else evaluator, map(len, words), seed=seed)

    def _begin(self, learning_rate: float) -> None:
        groups = [
            {"params": [weights], "lr": learning_rate * (TALLY_HASTE if name == "tally" else 1)}
            for name, weights in self.network.named_parameters()
        ]
        optimizer = self._optimizer_class(groups)
        self._descent = AveragedDescent(self.network, optimizer, _share, LARGEST_GRADIENT)
        self._best_accuracy = -1.0

    def _epoch(self) -> Iterator[list[int]]:
        goal = self._descent.steps + STEPS_AN_EPOCH
        while self._descent.steps < goal:
            yield self._rng.permutation(len(self._lengths)).tolist()

    def _pick(self, indices: list[int]) -> tuple[list[Words], list[NDArray[np.int64]]]:
        return [self._train.words[i] for i in indices], [self._train.labels[i] for i in indices]

    def _batches(self, indices: list[int]) -> Iterator[list[int]]:
        batches = list(by_length(indices, self._lengths, WORDS_AT_ONCE, SEQUENCES_A_STEP))
        return (batches[index] for index in self._rng.permutation(len(batches)))

    def _judge(self, search: GuidedSearch) -> bool:
        """Keeps the average unless it is worse on dev than the best; True if it is better."""
        games = play(self._descent.average, search, self._dev.words)
        found = np.concatenate([game.labels for game in games])
        accuracy = float(np.mean(found == np.concatenate(self._dev.labels)))
        better = accuracy > self._best_accuracy
        if accuracy >= self._best_accuracy:
            self._best_accuracy = accuracy
            self._descent.keep()
        return better
