"""MM-Tag's tree search, for any network that gives a policy and a value. NumPy only."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import guided as _core
from ..arrays import as_array, as_float, as_int
from ..clues import Scheme
from ..clues.names import Names, as_names
from ..errors import InputError

MOST_LABELS = 4096


@dataclass(frozen=True, eq=False)
class Leaves:
    """States to evaluate, as parallel arrays. Each is its parent's labels and one more.

    An evaluator keeps whatever it knows of a state under its `slot`. A slot is given to another
    state only when its last holder can no longer be a parent.
    """

    sequence: NDArray[np.int64]  # An index into `lengths`.
    position: NDArray[np.int64]  # How many labels the state holds: from 0 to the length.
    label: NDArray[np.int64]  # The last of them; -1 at position 0.
    slot: NDArray[np.int64]
    parent: NDArray[np.int64]  # The parent's slot; -1 at position 0.
    slots: int  # Every slot of this search is below it.

    def __len__(self) -> int:
        return len(self.slot)


# Gives (B, C) probabilities for the label at `position`, and B values from 0 to 1.
Evaluator = Callable[[Leaves], tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, eq=False)
class Game:
    """One sequence as it was played."""

    labels: NDArray[np.int32]  # (n,)
    visits: NDArray[np.int32]  # (n, C): each row sums to `simulations`.
    values: NDArray[np.float64]  # (n,): the evaluator's value once each label was played.


class GuidedSearch:
    """Labels sequences from left to right, with `simulations` of PUCT search at each position.

    `labels` is their number or their names. `bans` is a `Scheme`, which needs names, or tables of 0
    and -inf: `{"transition": (C, C), "start": (C,), "end": (C,)}`, each optional.
    """

    def __init__(
        self,
        labels: int | Sequence[str],
        bans: Scheme | Mapping[str, ArrayLike] | None = None,
        *,
        simulations: int = 32,
        exploration: float = 1.0,
        batch_size: int = 256,
    ) -> None:
        names = as_names(labels) if isinstance(labels, Iterable) else None
        self._count = as_int(labels if names is None else len(names), "labels", 1, MOST_LABELS)
        self._allowed = _allowed(bans, names, self._count)
        self._options = (
            as_int(simulations, "simulations", 1),
            as_float(exploration, "exploration"),
            as_int(batch_size, "batch_size", 1),
        )
        # The core checks the options; asking it now keeps a refusal from coming late.
        self._begin([])

    def play(
        self, evaluator: Evaluator, lengths: Iterable[int], *, seed: int | None = None
    ) -> list[Game]:
        """A game for each length. `evaluator` gets the leaves of many sequences at once.

        Each move is the most visited one; with a `seed`, it is drawn in proportion to the visits.
        """
        if not callable(evaluator):
            raise InputError("evaluator must be a callable that takes Leaves")
        try:
            given = list(lengths)
        except TypeError:
            raise InputError("lengths must be a list: one length for each sequence") from None
        sizes = [as_int(size, f"lengths[{i}]") for i, size in enumerate(given)]
        search = self._begin(sizes)  # It refuses lengths too great to make draws for.
        if seed is not None:
            rng = np.random.default_rng(as_int(seed, "seed", most=2**64 - 1))
            search = self._begin(sizes, rng.random(sum(sizes)))
        slots = search.slots
        while not search.done():
            sequence, position, label, slot, parent = search.select()
            if len(slot):
                answer = evaluator(Leaves(sequence, position, label, slot, parent, slots))
                search.backpropagate(*_evaluation(answer, len(slot), self._count))
        labels, visits, values = search.record()
        visits = visits.reshape(-1, self._count)
        squares = [slice(stop - n, stop) for n, stop in zip(sizes, np.cumsum(sizes), strict=True)]
        return [Game(labels[own], visits[own], values[own]) for own in squares]

    def _begin(self, lengths: list[int], draws: ArrayLike = ()) -> _core.Search:
        transition, start, end = self._allowed
        return _core.Search(lengths, transition, start, end, *self._options, draws)


def _allowed(bans: Any, names: Names, count: int) -> list[NDArray[np.bool_]]:
    """What `bans` leaves: (transition, start, end)."""
    shapes = {"transition": (count, count), "start": (count,), "end": (count,)}
    if isinstance(bans, Scheme):
        if names is None:
            raise InputError("a Scheme needs the names of the labels: pass them as labels")
        bans = dict(zip(shapes, bans.tables(names), strict=True))
    bans = {} if bans is None else bans
    if not isinstance(bans, Mapping) or not bans.keys() <= shapes.keys():
        raise InputError('bans must be a Scheme, or a dict with "transition", "start" or "end"')
    allowed = []
    for key, shape in shapes.items():
        if key not in bans:
            allowed.append(np.ones(shape, bool))
            continue
        table = _numbers(f"bans[{key!r}]", bans[key], shape)
        if len(wrong := np.argwhere((table != 0) & (table != -np.inf))):
            raise InputError(
                f"bans[{key!r}]{wrong[0].tolist()} is {table[tuple(wrong[0])]}: "
                "this search takes no weights, so give 0 to allow and -inf to ban"
            )
        allowed.append(table == 0)
    return allowed


def _evaluation(answer: Any, leaves: int, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise InputError(f"the evaluator returned {type(answer).__name__}, not (policy, value)")
    return (
        _numbers("the evaluator's policy", answer[0], (leaves, count)),
        _numbers("the evaluator's value", answer[1], (leaves,)),
    )


def _numbers(name: str, given: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    array = as_array(given, name)
    if array.dtype.kind == "b":
        raise InputError(f"{name} holds True and False: give numbers")
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}: give {shape}")
    return array
