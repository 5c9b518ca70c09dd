"""`CRF`: pytorch-crf's layer on the engine's sums, so that it can hold any clue."""

import functools
import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..arrays import as_array, as_int
from ..clues import Clues, CluesLike
from ..clues.collection import as_clues
from ..clues.kinds import Boundary, Transition
from ..engine import Engine, batches
from ..errors import GugoError, InputError
from .likelihood import LogLikelihood, in_low_precision, working_type
from .transfer import moved

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Each = Iterable[CluesLike] | None

_HOST = torch.device("cpu")
_SPREAD = 0.1  # Of a new layer's transition scores, as in pytorch-crf.
_MOST_HALF = torch.finfo(torch.float16).max


def _on_host(method: Callable[_P, _R]) -> Callable[_P, _R]:
    """Keeps torch.compile out of a method, and words its errors as the layer's arguments are."""

    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        try:
            return method(*args, **kwargs)
        except GugoError as error:
            raise type(error)(str(error).replace("priors", "emissions")) from None

    @functools.wraps(method)
    def chosen(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        # As a decorator, `disable` would import the compiler, which takes seconds.
        run = torch.compiler.disable(call) if torch.compiler.is_compiling() else call
        return run(*args, **kwargs)

    return chosen


class _Placeholder(torch.nn.Parameter):
    """A table of transitions on the meta device, whose `empty_like` is a new table's values.

    transformers' `from_pretrained` builds a model there. It gives each weight that the checkpoint
    lacks the memory of `empty_like`, and then fills in only the kinds of layer that it knows.
    """

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = super().__torch_function__(func, types, args, kwargs or {})
        return result.uniform_(-_SPREAD, _SPREAD) if func is torch.empty_like else result


def _new_table(*shape: int) -> torch.nn.Parameter:
    # While transformers builds a model, it may turn the functions of `torch.nn.init` off.
    values = torch.empty(shape).uniform_(-_SPREAD, _SPREAD)
    return (_Placeholder if values.is_meta else torch.nn.Parameter)(values)


class CRF(torch.nn.Module):
    """A conditional random field over the labelings that `clues` allow.

    Without clues it is pytorch-crf's `CRF`, with the same arguments, parameters and state dict.
    Emissions are (length, batch, num_tags), or (batch, length, num_tags) with `batch_first`; tags
    and masks have the first two axes. A mask may have holes: its false rows are dropped unread, and
    the clues see the rest as one sequence. `each` has further clues for each sequence.
    """

    def __init__(self, num_tags: int, batch_first: bool = False, clues: CluesLike = None) -> None:
        super().__init__()
        self.num_tags = as_int(num_tags, "num_tags", least=-(2**63))
        if self.num_tags <= 0:
            raise InputError(f"invalid number of tags: {num_tags}")
        self.batch_first = batch_first
        self.clues = as_clues(clues)
        if self.clues.labels is not None and len(self.clues.labels) != num_tags:
            raise InputError(f"clues has {len(self.clues.labels)} labels for {num_tags} tags")
        self.start_transitions = _new_table(num_tags)
        self.end_transitions = _new_table(num_tags)
        self.transitions = _new_table(num_tags, num_tags)

    def reset_parameters(self) -> None:
        """Draws each transition score from -0.1 to 0.1."""
        for weights in (self.start_transitions, self.end_transitions, self.transitions):
            torch.nn.init.uniform_(weights, -_SPREAD, _SPREAD)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}" + (f", clues={self.clues}" if self.clues.items else "")

    @_on_host
    def forward(
        self,
        emissions: Tensor,
        tags: Tensor | None = None,
        mask: Tensor | None = None,
        reduction: str = "sum",
        *,
        allowed: Tensor | None = None,
        each: _Each = None,
    ) -> Tensor:
        """The log-likelihood of the tags: negate it for a loss.

        A tag of -100 is unknown, and summed over. `allowed`, bools shaped as the emissions, gives a
        set of tags for each fragment in place of `tags`. `reduction` is "none", "sum", "mean" or
        "token_mean". Raises InputError if gold breaks a ban, or the clues allow no exact sum.
        A sequence whose emissions overflowed in training gets NaN, and so do its gradients.
        """
        inputs = self._batch_first(emissions), *self._tables
        on_host, (mask, tags, allowed) = self._fetch(
            emissions, mask=mask, tags=tags, allowed=allowed
        )
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise InputError(f"invalid reduction: {reduction}")
        gradient = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
        gold = {"clues": self.clues, "tags": tags, "allowed": allowed, "mask": mask, "each": each}
        divisor = len(inputs[0]) if reduction == "mean" else 1
        if reduction == "token_mean":
            divisor = emissions.shape[:2].numel() if mask is None else int(np.count_nonzero(mask))
        value: Tensor = LogLikelihood.apply(
            None if reduction == "none" else max(divisor, 1),
            gold | {"gradient": gradient},
            on_host,
            *inputs,
        )
        return value

    @_on_host
    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, each: _Each = None
    ) -> list[list[int]]:
        """The best tags of each sequence, one for each row that its mask keeps."""
        scores, clues, kept = self._board(emissions, mask)
        engine = Engine(threads=torch.get_num_threads())
        found = engine.label_batch(scores, clues, each=each, logits=True, mask=kept)
        return [best.labels.tolist() for best in found]

    @_on_host
    def top_k(
        self, emissions: Tensor, mask: Tensor | None = None, *, k: int, each: _Each = None
    ) -> list[list[tuple[list[int], float]]]:
        """Each sequence's `k` best (tags, score), best first; fewer if no more are legal."""
        scores, clues, kept = self._board(emissions, mask)
        rows, failures = batches.sequences(scores, kept)
        own = [None] * len(rows) if each is None else batches.entries(each, "each", len(rows))
        engine, k = Engine(), as_int(k, "k", 1)
        ranked = []
        for at, (row, further) in enumerate(zip(rows, own, strict=True)):
            try:
                if at in failures:
                    raise failures[at]
                found = engine.top_k(row, clues + further, k=k, logits=True)
            except GugoError as error:
                raise batches.in_sequence(at, error) from None
            ranked.append([(path.labels.tolist(), path.score) for path in found])
        return ranked

    @_on_host
    def marginals(
        self, emissions: Tensor, mask: Tensor | None = None, *, each: _Each = None
    ) -> Tensor:
        """Each tag's probability, shaped as the emissions; 0 in masked rows. It has no gradient."""
        scores, clues, kept = self._board(emissions, mask)
        found = Engine(threads=torch.get_num_threads()).marginals_batch(
            scores, clues, each=each, logits=True, mask=kept
        )
        table = np.zeros(scores.shape)
        for at, marginals in enumerate(found):
            table[at, slice(None) if kept is None else kept[at] != 0] = marginals.probabilities
        if not all(marginals.exact for marginals in found):
            warnings.warn("the clues allow no exact sum, so these are estimates", stacklevel=4)
        dtype = working_type(emissions, self.transitions)
        result = torch.from_numpy(table).to(dtype).to(emissions.device)
        return result if self.batch_first else result.transpose(0, 1)

    @property
    def _tables(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.transitions, self.start_transitions, self.end_transitions

    def _board(self, emissions: Tensor, mask: Tensor | None) -> tuple[Tensor, Clues, Any]:
        """The emissions, clues and mask as the engine takes them."""
        (scores, pairs, start, end), (kept,) = self._fetch(emissions, mask=mask)
        if self.training and in_low_precision(emissions):
            # Many models decode in each step, and one that overflowed must reach `GradScaler`.
            scores = scores.detach().nan_to_num(0.0, _MOST_HALF, -math.inf)
        return scores, self.clues + Clues([Transition(pairs), Boundary(start, end)]), kept

    def _batch_first(self, emissions: Tensor) -> Tensor:
        """A wrong shape gets pytorch-crf's error."""
        if not isinstance(emissions, Tensor):
            raise InputError(f"emissions must be a tensor, not {type(emissions)}")
        if emissions.dim() != 3:
            raise InputError(f"emissions must have dimension of 3, got {emissions.dim()}")
        shape = tuple(emissions.shape)
        if shape[2] != self.num_tags:
            raise InputError(
                f"expected last dimension of emissions is {self.num_tags}, got {shape[2]}"
            )
        return emissions if self.batch_first else emissions.transpose(0, 1)

    def _fetch(self, emissions: Tensor, **others: Tensor | None) -> tuple[list[Tensor], list[Any]]:
        """On the host and batch first: the emissions and the tables, and `others` as arrays."""
        on_host = moved([self._batch_first(emissions), *self._tables, *others.values()], _HOST)
        shape = tuple(emissions.shape)
        turned: list[Any] = []
        for name, value in zip(others, on_host[4:], strict=True):
            if value is None:
                turned.append(None)
                continue
            array = as_array(value, name, most=2**62)
            wanted, axes = (shape, "") if name == "allowed" else (shape[:2], "first two ")
            if array.shape != wanted:
                raise InputError(
                    f"the {axes}dimensions of emissions and {name} must match,"
                    f" got {wanted} and {array.shape}"
                )
            turned.append(array if self.batch_first else array.swapaxes(0, 1))
        return on_host[:4], turned
