from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import PlacedClue

_Mentions: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int32]]

class MentionFinder:
    def __init__(self, firsts: Sequence[Sequence[int]], frequencies: dict[str, int], /) -> None: ...
    def find(
        self, documents: Sequence[Sequence[str]], marginals: NDArray[Any], inside: NDArray[Any], /
    ) -> list[_Mentions]: ...

def weighed_links(
    documents: Sequence[_Mentions], weights: NDArray[Any], tables: NDArray[Any], /
) -> list[list[PlacedClue]]: ...
