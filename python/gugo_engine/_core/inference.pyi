from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import GugoError
from . import Options, PlacedClue

_Array: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Clues: TypeAlias = tuple[PlacedClue, ...]
_Sequence: TypeAlias = tuple[float, list[float], list[float], bool, list[tuple[list[int], float]]]

class SpanSets:
    def __init__(self, types: _Array, joins: _Array, /) -> None: ...

def marginals(
    options: Options,
    priors: list[Any],
    shared: _Clues,
    each: list[_Clues] | None,
    logits: bool,
    threads: int,
    stop_at_error: bool,
    /,
) -> tuple[list[tuple[_Doubles, float | None]], dict[int, GugoError]]: ...
def weigh_rows(
    options: Options,
    scores: object,
    starts: list[int],
    shared: _Clues,
    each: list[_Clues] | None,
    threads: int,
    sets: SpanSets,
    labels: _Array,
    sequences: Sequence[int],
    breaks: Sequence[int],
    skipped: Sequence[int],
    rivals: int,
    with_table: bool,
    /,
) -> tuple[list[_Sequence | None], _Doubles, dict[int, GugoError]]: ...
def likelihood(
    scores: _Array,
    mask: _Array | None,
    gold: _Array | None,
    allowed: _Array | None,
    shared: _Clues,
    each: list[_Clues] | None,
    threads: int,
    gradient: bool,
    /,
) -> tuple[_Doubles, _Array, _Array, dict[int, GugoError]]: ...
