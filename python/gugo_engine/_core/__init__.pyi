from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import GugoError
from . import guided as guided
from . import inference as inference
from . import learning as learning

MAX_TABLE_ENTRIES: int
MAX_ARCS: int
MAX_CELLS: int

_Array: TypeAlias = NDArray[Any]
_Indices: TypeAlias = Sequence[int]
_Clues: TypeAlias = tuple[PlacedClue, ...]

class PlacedClue:
    def within(self, start: int, stop: int, /) -> PlacedClue: ...
    def fits_chain(self) -> bool: ...
    def fired(self, labels: _Indices, /) -> list[tuple[int, int, int, tuple[int, ...], float]]: ...
    def table(self) -> NDArray[np.float64]: ...
    def squares(self) -> NDArray[np.int32]: ...
    def weights(self) -> NDArray[np.float64]: ...

def names(count: int, /) -> PlacedClue: ...
def emission(table: _Array, /) -> PlacedClue: ...
def boundary(start: _Array | None, end: _Array | None, /) -> PlacedClue: ...
def pin(squares: _Indices, allowed: Sequence[_Indices], /) -> PlacedClue: ...
def transition(table: _Array, offsets: _Indices | None, at: _Indices | None, /) -> PlacedClue: ...
def pattern(
    labels: Sequence[_Indices], weight: float, offsets: _Indices | None, at: _Indices | None, /
) -> PlacedClue: ...
def link(pairs: _Array, table: _Array, weights: _Array | None, /) -> PlacedClue: ...
def count(
    labels: _Indices, at_least: int, at_most: int | None, runs: bool, weight: float, /
) -> PlacedClue: ...
def automaton(
    next: _Array,
    weights: _Array | None,
    final: _Array | None,
    classes: _Array | None,
    layer_of: _Array | None,
    /,
) -> PlacedClue: ...
def relations(
    types: _Array, joins: _Array, before: _Array, follows: _Array, without: _Array, /
) -> PlacedClue: ...

class Order:
    __members__: ClassVar[dict[str, Order]]

class Neighborhood:
    __members__: ClassVar[dict[str, Neighborhood]]

class SearchOptions:
    simulations: int
    exploration: float
    settle: bool
    exact_solvers: bool
    exact_entries: int
    block_entries: int
    lattice_width: int

class PaperOptions:
    simulations: int
    exploration: float
    tau: float
    order: Order
    single_candidate: bool
    neighbors_only: bool
    neighborhood: Neighborhood
    max_depth: int
    memoize: bool
    reuse_tree: bool

class Options:
    play_as_paper: bool
    search: SearchOptions
    paper: PaperOptions
    time_limit: float
    seed: int
    tree_bytes: int

class Result:
    def labels(self) -> NDArray[np.int64]: ...
    def outcome(self) -> tuple[float, float, bool]: ...
    def stats(self) -> tuple[int, int, int, int, int]: ...
    def order(self) -> NDArray[np.int64]: ...

def label(options: Options, priors: object, clues: _Clues, logits: bool, /) -> Result: ...
def label_batch(
    options: Options,
    priors: list[Any],
    shared: _Clues,
    each: list[_Clues] | None,
    logits: bool,
    threads: int,
    stop_at_error: bool,
    wrap: Callable[[Result, Any, NDArray[np.int64] | None], object],
    names: list[Any],
    /,
) -> tuple[list[Any], dict[int, GugoError]]: ...
def top_k(
    options: Options, priors: object, clues: _Clues, logits: bool, k: int, /
) -> list[Result]: ...
def score(priors: object, clues: _Clues, labels: _Indices, logits: bool, /) -> float: ...
def explain(
    priors: object, clues: _Clues, labels: _Indices, logits: bool, /
) -> list[tuple[int, tuple[int, ...], float]]: ...
