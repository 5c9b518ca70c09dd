"""Cuts the arguments of `label_batch` into one entry a sequence."""

from collections.abc import Iterable, Mapping, Sized
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Array, as_array
from ..errors import GugoError, InputError

NO_ROWS = np.empty((0, 0))


def entries(value: Any, name: str, count: int | None = None) -> list[Any]:
    """A list with one entry a sequence."""
    flat = getattr(value, "ndim", None) == 0
    if flat or isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list with one entry a sequence, not {type(value)}")
    listed = list(value)
    if count is not None:
        _check_count(listed, name, count)
    return listed


def _check_count(listed: Sized, name: str, count: int) -> None:
    if len(listed) != count:
        raise InputError(f"{name} has {len(listed)} entries for {count} sequences; give one each")


def sequences(priors: Any, mask: Any) -> tuple[list[Any], dict[int, GugoError]]:
    """Each sequence's priors, unchecked but masked, and the errors of those whose mask is bad."""
    batch = _batch(priors)
    if mask is None:
        return list(batch), {}
    masks = _masks(mask, len(batch))
    if isinstance(batch, np.ndarray) and isinstance(masks, np.ndarray):
        kept = masks == 1
        if masks.shape == batch.shape[:2] and (kept == masks).all():
            flat, ends = batch[kept], kept.sum(1).cumsum().tolist()
            return [flat[start:stop] for start, stop in pairwise([0, *ends])], {}
    rows = []
    failures: dict[int, GugoError] = {}
    for at, (each, keep) in enumerate(zip(batch, masks, strict=True)):
        try:
            rows.append(_kept_rows(each, keep))
        except InputError as error:
            failures[at] = error
            rows.append(NO_ROWS)
    return rows, failures


def _batch(priors: Any) -> Array | list[Any]:
    if not hasattr(priors, "ndim") or getattr(priors, "dtype", None) == object:  # noqa: E721
        return entries(priors, "priors")
    array = as_array(priors, "priors", most=2**62)
    if array.ndim != 3 and array.shape != (0,):
        raise InputError(
            f"priors has shape {array.shape}; label_batch takes (sequences, fragments, labels) or"
            " a list of (fragments, labels) arrays. For one sequence, use label"
        )
    return array


def _masks(mask: Any, count: int) -> Array | list[Any]:
    if not hasattr(mask, "ndim"):
        return entries(mask, "mask", count)
    array = as_array(mask, "mask")
    if array.ndim != 2:
        raise InputError(f"mask has shape {array.shape}; it must be (sequences, fragments)")
    _check_count(array, "mask", count)
    return array


def _kept_rows(priors: Any, mask: Any) -> Array:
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
