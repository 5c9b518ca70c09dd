"""`CRF`: pytorch-crf's layer on the engine's sums, so that it can hold any clue."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array, as_array, as_int
from ..clues import Clues, CluesLike
from ..clues.collection import as_clues
from ..clues.kinds import Boundary, Transition
from ..engine import Engine, batches
from ..engine.likelihood import log_likelihood
from ..errors import GugoError, InputError

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Each = Iterable[CluesLike] | None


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


def _numpy(tensor: Tensor, dtype: torch.dtype) -> Array:
    return (tensor if tensor.dtype == dtype else tensor.detach().to(dtype)).numpy(force=True)


def _working_type(*tensors: Tensor) -> torch.dtype:
    return torch.float64 if any(t.dtype == torch.float64 for t in tensors) else torch.float32


def _tensor(array: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.to(device)


class _LogLikelihood(torch.autograd.Function):
    """Each sequence's log p(gold), or their sum over `divisor`. One call gives the gradients too.

    On short sequences each torch operation costs as much as the core's work on several of them, so
    NumPy does the small ones. It also adds in one order, on any number of threads.
    """

    @staticmethod
    def forward(ctx: Any, divisor: int | None, gold: dict[str, Any], *inputs: Tensor) -> Tensor:
        dtype = _working_type(*inputs[:2])
        scores, pairs, start, end = (_numpy(tensor, dtype) for tensor in inputs)
        threads = torch.get_num_threads()
        found = log_likelihood(scores, chain=(pairs, start, end), threads=threads, **gold)
        device, ctx.table_device = inputs[0].device, inputs[1].device
        ctx.tables, ctx.divisor = found.tables, divisor
        ctx.save_for_backward(_tensor(found.scores, device))
        value = found.values if divisor is None else found.values.sum() / divisor
        return _tensor(np.array(value, scores.dtype), device)

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("the CRF layer has no second derivative; leave out create_graph=True")
        (scores,) = ctx.saved_tensors
        if ctx.divisor is None:
            tables = np.einsum("b,bij->ij", weights.numpy(force=True), ctx.tables)
            scores = scores * weights[:, None, None]
        else:
            weight = weights.item() / ctx.divisor
            tables, scores = ctx.tables.sum(0) * weight, scores * weight
        parts = tables[:-2], tables[-2], tables[-1]
        return None, None, scores, *(_tensor(part, ctx.table_device) for part in parts)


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
        self.start_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.end_transitions = torch.nn.Parameter(torch.empty(num_tags))
        self.transitions = torch.nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draws each transition score from -0.1 to 0.1."""
        for weights in (self.start_transitions, self.end_transitions, self.transitions):
            torch.nn.init.uniform_(weights, -0.1, 0.1)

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
        """
        emissions, mask, tags, allowed = self._batch_first(
            emissions, mask=mask, tags=tags, allowed=allowed
        )
        if reduction not in ("none", "sum", "mean", "token_mean"):
            raise InputError(f"invalid reduction: {reduction}")
        inputs = emissions, self.transitions, self.start_transitions, self.end_transitions
        gradient = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
        gold = {"clues": self.clues, "tags": tags, "allowed": allowed, "mask": mask, "each": each}
        divisor = emissions.shape[0] if reduction == "mean" else 1
        if reduction == "token_mean":
            divisor = emissions.shape[:2].numel() if mask is None else int(np.count_nonzero(mask))
        value: Tensor = _LogLikelihood.apply(
            None if reduction == "none" else max(divisor, 1), gold | {"gradient": gradient}, *inputs
        )
        return value

    @_on_host
    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, each: _Each = None
    ) -> list[list[int]]:
        """The best tags of each sequence, one for each row that its mask keeps."""
        emissions, kept = self._batch_first(emissions, mask=mask)
        engine = Engine(threads=torch.get_num_threads())
        found = engine.label_batch(emissions, self._all_clues(), each=each, logits=True, mask=kept)
        return [best.labels.tolist() for best in found]

    @_on_host
    def top_k(
        self, emissions: Tensor, mask: Tensor | None = None, *, k: int, each: _Each = None
    ) -> list[list[tuple[list[int], float]]]:
        """Each sequence's `k` best (tags, score), best first; fewer if no more are legal."""
        emissions, kept = self._batch_first(emissions, mask=mask)
        rows, failures = batches.sequences(emissions, kept)
        own = [None] * len(rows) if each is None else batches.entries(each, "each", len(rows))
        engine, clues, k = Engine(), self._all_clues(), as_int(k, "k", 1)
        ranked = []
        for at, (scores, further) in enumerate(zip(rows, own, strict=True)):
            try:
                if at in failures:
                    raise failures[at]
                found = engine.top_k(scores, clues + further, k=k, logits=True)
            except GugoError as error:
                raise batches.in_sequence(at, error) from None
            ranked.append([(path.labels.tolist(), path.score) for path in found])
        return ranked

    @_on_host
    def marginals(
        self, emissions: Tensor, mask: Tensor | None = None, *, each: _Each = None
    ) -> Tensor:
        """Each tag's probability, shaped as the emissions; 0 in masked rows. It has no gradient."""
        emissions, kept = self._batch_first(emissions, mask=mask)
        found = Engine(threads=torch.get_num_threads()).marginals_batch(
            emissions, self._all_clues(), each=each, logits=True, mask=kept
        )
        table = np.zeros(emissions.shape)
        for at, marginals in enumerate(found):
            table[at, slice(None) if kept is None else kept[at] != 0] = marginals.probabilities
        if not all(marginals.exact for marginals in found):
            warnings.warn("the clues allow no exact sum, so these are estimates", stacklevel=4)
        dtype = _working_type(emissions, self.transitions)
        result = torch.from_numpy(table).to(dtype).to(emissions.device)
        return result if self.batch_first else result.transpose(0, 1)

    def _all_clues(self) -> Clues:
        ends = Boundary(self.start_transitions, self.end_transitions)
        return self.clues + Clues([Transition(self.transitions), ends])

    def _batch_first(self, emissions: Tensor, **others: Tensor | None) -> list[Any]:
        """The emissions, and the others as arrays on the host. Shapes get pytorch-crf's errors."""
        if not isinstance(emissions, Tensor):
            raise InputError(f"emissions must be a tensor, not {type(emissions)}")
        if emissions.dim() != 3:
            raise InputError(f"emissions must have dimension of 3, got {emissions.dim()}")
        shape = tuple(emissions.shape)
        if shape[2] != self.num_tags:
            raise InputError(
                f"expected last dimension of emissions is {self.num_tags}, got {shape[2]}"
            )
        turned: list[Any] = [emissions if self.batch_first else emissions.transpose(0, 1)]
        for name, value in others.items():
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
        return turned
