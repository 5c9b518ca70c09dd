from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import GugoError
from . import Options, PlacedClue

_Array: TypeAlias = NDArray[Any]
_Doubles: TypeAlias = NDArray[np.float64]
_Clues: TypeAlias = tuple[PlacedClue, ...]

def marginals(
    options: Options,
    priors: list[Any],
    shared: _Clues,
    each: list[_Clues] | None,
    logits: bool,
    threads: int,
    stop_at_error: bool,
    spans: tuple[_Array, _Array, list[_Array], list[Sequence[int]]] | None,
    /,
) -> tuple[list[tuple[_Doubles, float | None, _Doubles | None]], dict[int, GugoError]]: ...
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
