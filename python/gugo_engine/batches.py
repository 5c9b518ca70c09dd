"""Cuts the arguments of `label_batch` into one entry a sequence."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .arrays import Array, as_array
from .errors import InputError


def entries(value: Any, name: str, count: int | None = None) -> list[Any]:
    """A list with one entry a sequence."""
    flat = getattr(value, "ndim", None) == 0
    if flat or isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list with one entry a sequence, not {type(value)}")
    listed = list(value)
    if count is not None and len(listed) != count:
        raise InputError(f"{name} has {len(listed)} entries for {count} sequences; give one each")
    return listed


def sequences(priors: Any) -> list[Any]:
    """Each sequence's priors, unchecked."""
    if not hasattr(priors, "ndim") or getattr(priors, "dtype", None) == object:  # noqa: E721
        return entries(priors, "priors")
    array = as_array(priors, "priors", most=2**62)
    if array.ndim != 3 and array.shape != (0,):
        raise InputError(
            f"priors has shape {array.shape}; label_batch takes (sequences, fragments, labels) or"
            " a list of (fragments, labels) arrays. For one sequence, use label"
        )
    return list(array)


def mask_rows(mask: Any, count: int) -> list[Any]:
    """Each sequence's mask, unchecked."""
    if hasattr(mask, "ndim"):
        mask = as_array(mask, "mask")
        if mask.ndim != 2:
            raise InputError(f"mask has shape {mask.shape}; it must be (sequences, fragments)")
    return entries(mask, "mask", count)


def kept_rows(priors: Any, mask: Any) -> Array:
    """The rows of one sequence that its mask keeps."""
    rows = as_array(priors, "priors", most=2**62)
    keep = as_array(mask, "mask")
    if keep.ndim != 1 or keep.shape != rows.shape[:1]:
        raise InputError(
            f"mask has shape {keep.shape} and priors has {rows.shape}; give one entry a row"
        )
    kept = keep == 1
    if keep.dtype != bool and np.count_nonzero(keep) != np.count_nonzero(kept):
        at = int(np.argmax(keep != kept))
        raise InputError(f"mask[{at}] is {keep[at]}; use 1 or True to keep a row, 0 to drop it")
    kept_rows: Array = rows[kept]
    return kept_rows
