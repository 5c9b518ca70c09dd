"""The CRF layer's log-likelihood as a torch operation. The core computes it on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array
from ..engine.likelihood import Likelihood, log_likelihood
from ..errors import InputError
from .transfer import moved


def working_type(*tensors: Tensor) -> torch.dtype:
    return torch.float64 if any(t.dtype == torch.float64 for t in tensors) else torch.float32


def in_low_precision(emissions: Tensor) -> bool:
    return emissions.element_size() == 2 or torch.is_autocast_enabled(emissions.device.type)


class LogLikelihood(torch.autograd.Function):
    """Each sequence's log p(gold), or their sum over `divisor`. One call gives the gradients too.

    `inputs` are the emissions and the three tables of transitions, and `on_host` their copies.
    """

    @staticmethod
    def forward(
        ctx: Any, divisor: int | None, gold: dict[str, Any], on_host: list[Tensor], *inputs: Tensor
    ) -> Tensor:
        dtype = working_type(*inputs[:2])
        scores, pairs, start, end = (
            (tensor if tensor.dtype == dtype else tensor.to(dtype)).numpy(force=True)
            for tensor in on_host
        )
        options: dict[str, Any] = gold | {"threads": torch.get_num_threads()}
        try:
            found = log_likelihood(scores, chain=(pairs, start, end), **options)
        except InputError:
            overflowed = _overflowed(inputs[0], scores, gold["mask"])
            if not overflowed.any():
                raise
            found = _with_nan_for(overflowed, scores, chain=(pairs, start, end), **options)
        values, tables = found.values, found.tables
        if divisor is not None:
            # On short sequences a torch operation costs as much as the core's work on several.
            values, tables = values.sum() / divisor, tables.sum(0)
        arrays = np.array(values, scores.dtype), found.scores, tables
        value, *gradients = moved([torch.from_numpy(array) for array in arrays], inputs[0].device)
        ctx.save_for_backward(*gradients)
        ctx.divisor, ctx.table_device = divisor, inputs[1].device
        result: Tensor = value.clone()  # A view of the copy could not be changed in place.
        return result

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("the CRF layer has no second derivative; leave out create_graph=True")
        weights = weights[:, None, None] if ctx.divisor is None else weights / ctx.divisor
        scores, tables = (gradient * weights for gradient in ctx.saved_tensors)
        tables = (tables.sum(0) if ctx.divisor is None else tables).to(ctx.table_device)
        return None, None, None, scores, tables[:-2], tables[-2], tables[-1]


def _overflowed(emissions: Tensor, scores: Array, mask: Array | None) -> Array:
    """(B,): the sequences in which a score is not finite, and mixed precision may be the cause.

    A network's output may have been widened since it overflowed. But in full precision `-inf` is
    the caller's ban, and outside training nothing would skip the step.
    """
    if in_low_precision(emissions):
        faulty = ~np.isfinite(scores)
    else:
        faulty = ~(scores < np.inf) & emissions.requires_grad
    rows = np.asarray(faulty.any(axis=2))
    return np.asarray((rows if mask is None else rows & (mask != 0)).any(axis=1))


def _with_nan_for(overflowed: Array, scores: Array, **options: Any) -> Likelihood:
    """`GradScaler` skips a step and lowers its scale when it sees such gradients."""
    found = log_likelihood(np.where(overflowed[:, None, None], 0, scores), **options)
    for array in found if options["gradient"] else found[:1]:
        array[overflowed] = np.nan
    return found
