"""The log-likelihood of gold labels under clues, with its gradient. The torch layer's core."""

import bisect
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from ..arrays import Array, as_array
from ..clues import Clues, CluesLike
from ..clues.collection import as_clues, compile_beside
from ..clues.kinds import Boundary, Transition
from ..errors import InputError
from . import batches

UNKNOWN = -100  # as torch's `ignore_index`


class Likelihood(NamedTuple):
    """Each sequence's log p(gold), and its gradients: gold's counts less the expected ones."""

    values: Array  # (B,)
    scores: Array  # (B, n, C)
    tables: Array  # (B, C + 2, C): `pairs`, `start` and `end` in one block

    @property
    def pairs(self) -> Array:
        return self.tables[:, :-2]

    @property
    def start(self) -> Array:
        return self.tables[:, -2]

    @property
    def end(self) -> Array:
        return self.tables[:, -1]


def log_likelihood(
    scores: Array,
    clues: CluesLike = None,
    *,
    tags: Any = None,
    allowed: Any = None,
    mask: Any = None,
    each: Iterable[CluesLike] | None = None,
    chain: tuple[Array, Array, Array] | None = None,
    threads: int = 1,
    gradient: bool = True,
) -> Likelihood:
    """log Z(the labelings that gold allows) - log Z(all), exactly.

    `scores` is (B, n, C) logits, of float32 or float64. Gold is `tags`, (B, n) with -100 for
    unknown, or `allowed`, (B, n, C) bools. `chain` is a further (transitions, start, end).
    Raises InputError if gold breaks a ban, or if the clues are too wide for an exact sum.
    """
    if (tags is None) == (allowed is None):
        raise InputError("give either tags or allowed")
    if tags is not None:
        tags = _shaped(tags, "tags", scores.shape[:2])
        if tags.dtype.kind == "f":
            raise InputError(f"tags must hold whole numbers, but its type is {tags.dtype}")
    else:
        allowed = _flags(allowed, "allowed", scores.shape)
    if mask is not None:
        mask = _flags(mask, "mask", scores.shape[:2])
    clues = as_clues(clues)
    shared = clues._compiled
    if chain is not None:
        shared += (_core.transition(chain[0], None, None), _core.boundary(chain[1], chain[2]))
    own = None
    if each is not None:
        each = batches.entries(each, "each", len(scores))
        own = []
        for at, further in enumerate(each):
            try:
                own.append(compile_beside(clues, further)[0])
            except InputError as error:
                raise batches.in_sequence(at, error) from None

    values, by_score, by_table, failed = _core.inference.likelihood(
        scores, mask, tags, allowed, shared, own, threads, gradient
    )
    if failed:
        raise batches.in_sequence(min(failed), failed[min(failed)])
    if not math.isfinite(values.sum()):
        at = int(np.argmin(np.isfinite(values)))
        rows = np.arange(scores.shape[1]) if mask is None else np.flatnonzero(mask[at])
        whole = Clues([] if chain is None else [Transition(chain[0]), Boundary(*chain[1:])])
        whole = whole + clues + (None if each is None else list(each)[at])
        if tags is None:
            sets = allowed[at, rows]
        else:
            given = tags[at, rows, None]
            sets = (given == np.arange(scores.shape[2])) | (given == UNKNOWN)
        _blame(at, scores[at, rows], sets, rows, whole, too_wide=math.isnan(values[at]))
    return Likelihood(values, by_score, by_table)


def _shaped(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    array = as_array(value, name, most=2**62)
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}; it must be {shape}, as the scores are")
    return array


def _flags(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    array = _shaped(value, name, shape)
    if array.dtype == bool:
        return array
    flags: Array = array == 1
    if np.count_nonzero(flags) != np.count_nonzero(array):
        raise InputError(f"{name} holds {array[array != flags][0]}; use 1 or True, and 0 or False")
    return flags


def _blame(
    at: int, scores: Array, sets: Array, rows: Array, clues: Clues, too_wide: bool
) -> NoReturn:
    """Names the first clue with which the sequence's likelihood has no value."""
    compiled, owners = clues._compiled, clues._owners()

    def fails(count: int) -> bool:
        arguments = (scores[None], None, None, sets[None], compiled[:count], None, 1, False)
        value = _core.inference.likelihood(*arguments)[0][0]
        return math.isnan(value) if too_wide else value == -math.inf

    def first_to_fail() -> Any:
        return owners[bisect.bisect_left(range(1, len(compiled)), True, key=fails)]

    left = (sets & (scores > -math.inf)).any(axis=1)
    if too_wide:
        cause = (
            f"with {first_to_fail()!r}, the clues tie too many labels together for an exact sum;"
            " leave that clue out of training and add it when decoding"
        )
    elif not left.all():
        cause = f"at position {rows[left.argmin()]}, no gold tag has a score above -inf"
    elif (sets.sum(axis=1) == 1).all():
        terms = _core.explain(scores, compiled, sets.argmax(axis=1).tolist(), True)
        index, squares, _ = next(term for term in terms if term[2] == -math.inf)
        place = f" at positions {rows[list(squares)].tolist()}" if 0 < len(squares) < 6 else ""
        cause = f"the gold tags break {owners[index]!r}{place}; {_MEND}"
    else:
        cause = f"every labeling that gold allows breaks {first_to_fail()!r}; {_MEND}"
    raise InputError(f"sequence {at}: {cause}")


_MEND = "mend them, mark them unknown with -100, or give the clue a finite weight"
