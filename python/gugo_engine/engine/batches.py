"""Cuts a batch's arguments into one entry a sequence, and puts its errors in their places."""

from collections.abc import Iterable, Mapping, Sized
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, as_array
from ..clues import CluesLike
from ..clues.collection import Compiled, as_clues, compile_beside
from ..clues.names import Names
from ..errors import GugoError, InputError

NO_ROWS = np.empty((0, 0))


class Batch(NamedTuple):
    """A batch as the core takes it."""

    rows: list[Any]
    shared: Compiled
    own: list[Compiled] | None
    names: list[Names]
    failures: dict[int, GugoError]
    stop: bool  # at the first error

    def settle(self, found: list[Any], failed: dict[int, GugoError]) -> list[Any]:
        """Raises the first error, or puts each in its sequence's place."""
        for at, failure in sorted((failed | self.failures).items()):
            found[at] = in_sequence(at, failure)
            if self.stop:
                raise found[at]
        return found


def prepare(priors: Any, clues: CluesLike, each: Any, mask: Any, errors: Any) -> Batch:
    if not isinstance(errors, str) or errors not in ("raise", "return"):
        raise InputError(f"errors must be 'raise' or 'return', not {errors!r}")
    shared = as_clues(clues)
    rows, failures = sequences(priors, mask)
    names = [shared._names] * len(rows)
    own: list[Compiled] | None = None
    if each is not None:
        own = [()] * len(rows)
        for at, further in enumerate(entries(each, "each", len(rows))):
            try:
                own[at], names[at] = compile_beside(shared, further)
            except InputError as error:
                failures[at], rows[at] = error, NO_ROWS
    if errors == "raise" and failures:
        del rows[min(failures) + 1 :]
    return Batch(rows, shared._compiled, own, names, failures, errors == "raise")


def in_sequence(at: int, error: GugoError) -> GugoError:
    return type(error)(f"sequence {at}: {error}")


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
            f"priors has shape {array.shape}; a batch is (sequences, fragments, labels) or a list"
            " of (fragments, labels) arrays. For one sequence, use label or marginals"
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
