"""What the training of each of this package's networks shares: seeding, stepping and averaging."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar, cast

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel

from ..errors import ModelError

Module = TypeVar("Module", bound=torch.nn.Module)


@contextmanager
def seeded_training(seed: int, device: torch.device) -> Iterator[None]:
    """Gradients are on and draws follow `seed`; afterwards the caller's settings are back.

    `torch.manual_seed` would also seed each device that is not used here, for good.
    """
    others = [] if device.type == "cpu" else [device]
    forked = torch.random.fork_rng(others, device_type=device.type)
    with forked, torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for other in others:
            state = torch.Generator(other).manual_seed(seed).get_state()
            torch.get_device_module(other).set_rng_state(state, other)
        yield


class AveragedDescent(Generic[Module]):
    """Steps `optimizer`, and keeps a running `average` of the network's weights.

    `share(k)` is how far the average moves towards the weights of step k, counting from 1.
    Gradients are cut to a norm of `clip`, if that is given.
    """

    def __init__(
        self,
        network: Module,
        optimizer: torch.optim.Optimizer,
        share: Callable[[int], float],
        clip: float | None = None,
    ) -> None:
        def blend(means: Sequence[Tensor], weights: Sequence[Tensor], done: Tensor | int) -> None:
            for mean, weight in zip(means, weights, strict=True):
                mean.lerp_(weight, share(int(done) + 1))

        self._network, self._optimizer, self._clip = network.train(), optimizer, clip
        self._averaged = AveragedModel(network, multi_avg_fn=blend).eval().requires_grad_(False)
        self.average = cast(Module, self._averaged.module)
        self.steps = 0
        self.keep()

    def step(self, loss: Tensor) -> None:
        self._optimizer.zero_grad()
        loss.backward()
        if self._clip is not None:
            norm = torch.nn.utils.clip_grad_norm_(self._network.parameters(), self._clip)
            if not norm.isfinite():
                raise ModelError("training diverged: check that the encoder's vectors are finite")
        self._optimizer.step()
        self._averaged.update_parameters(self._network)
        self.steps += 1

    def keep(self) -> None:
        """Marks the average as it is now as the best so far."""
        self._best = copy.deepcopy(self.average.state_dict())

    def finish(self) -> None:
        """Leaves the network with the average that was last kept, and ready to predict."""
        self._optimizer.zero_grad()
        self._network.load_state_dict(self._best)
        self._network.eval()
