"""Turns what users pass (lists, arrays, tensors) into what the core reads, or says why not."""

import operator
import reprlib
import sys
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from .errors import InputError

Array: TypeAlias = NDArray[Any]

_LARGEST_INT = 2**63 - 1


def _from_tensor(tensor: Any, torch: Any) -> Any:
    if tensor.is_floating_point() and tensor.dtype != torch.float64:
        tensor = tensor.detach().float()  # NumPy has no bfloat16, and widening changes no value.
    return tensor.numpy(force=True)


def as_array(value: Any, name: str, most: int = _core.MAX_TABLE_ENTRIES) -> Array:
    """An array of real numbers with at most `most` entries. It may share the value's memory."""
    if type(value) is not np.ndarray:
        # Whoever holds a tensor or a masked array has imported its module, so this one need not.
        torch, ma = sys.modules.get("torch"), sys.modules.get("numpy.ma")
        if ma is not None and isinstance(value, ma.MaskedArray) and ma.is_masked(value):
            raise InputError(f"{name} has masked entries; fill them, or use label_batch's mask")
        try:
            if torch is not None and isinstance(value, torch.Tensor):
                value = _from_tensor(value, torch)
            elif torch is not None and isinstance(value, list | tuple):
                value = [_from_tensor(v, torch) if torch.is_tensor(v) else v for v in value]
            value = np.asarray(value)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{name} is not an array of numbers of one shape; give rows of equal length"
                f" ({error})"
            ) from None
    array: Array = value
    if array.dtype.kind not in "fiub":
        if array.dtype.name != "bfloat16":
            raise InputError(f"{name} must hold real numbers, but its type is {array.dtype}")
        array = array.astype(np.float32)
    if array.size > most:
        raise InputError(
            f"{name} has shape {array.shape}, past the limit of {most:,} entries; split the"
            " sequence, or list what matters in a table as Pattern clues"
        )
    return array


def as_priors(value: Any) -> Array:
    """One sequence's priors, as (fragments, labels) of float32 or float64."""
    array = as_array(value, "priors", _core.MAX_CELLS)
    if array.shape == (0,):
        array = array.reshape(0, 0)
    if array.ndim != 2:
        mend = "; for several sequences, use label_batch" if array.ndim == 3 else ""
        raise InputError(f"priors has shape {array.shape}; it must be (fragments, labels){mend}")
    single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    return array.astype(np.float32 if single else np.float64, copy=False)


def as_integers(value: Any, name: str) -> Array:
    """Positions or offsets, of any shape."""
    if isinstance(value, set | frozenset | zip) or hasattr(value, "__next__"):
        value = list(value)
    array = as_array(value, name)
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers, but its type is {array.dtype}")
    return array


def as_positions(value: Any, name: str) -> tuple[int, ...] | None:
    """A flat list of positions, or None for None."""
    if value is None:
        return None
    array = as_integers(value, name)
    if array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}; give a flat list, such as [0, 2]")
    return tuple(array.astype(np.int64).tolist())


def as_int(value: Any, name: str, least: int = 0, most: int = _LARGEST_INT) -> int:
    if type(value) is int and least <= value <= most:
        return value
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    if number < least:
        raise InputError(f"{name} must be {least} or more, not {reprlib.repr(number)}")
    if number > most:
        raise InputError(f"{name} must be at most {most}")
    return number


def as_float(value: Any, name: str) -> float:
    if type(value) is float:
        return value
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {reprlib.repr(value)}")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is too large for a float") from None


def as_flag(value: Any, name: str) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, np.bool_ | int) and value in (0, 1):
        return bool(value)
    raise InputError(f"{name} must be True or False, not {reprlib.repr(value)}")
