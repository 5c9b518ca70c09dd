"""Weighted automata over labels: the clue that grammars and rules on spans compile to."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_array, as_integers
from ..errors import InputError
from .kinds import CompiledClue, own_copy, own_weights


def own_indices(value: ArrayLike, name: str, flat: bool = False) -> Array:
    array = as_integers(as_array(value, name, _core.MAX_ARCS), name)
    if flat and array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}; give a flat list")
    # The greatest unsigned numbers would otherwise wrap around to -1, which has a meaning.
    if array.dtype == np.uint64:
        array = np.minimum(array, np.iinfo(np.int64).max)
    return own_copy(array, np.int64)


class Automaton(CompiledClue):
    """A deterministic automaton that reads the labels from left to right.

    From state 0, label `c` in state `s` adds `weights[s, c]` and moves to `next[s, c]`; -1 there is
    a ban. The last state adds `final[s]`. `next` and `weights` are (states, labels), and `final` is
    (states,). Weights have either sign, or are -inf, and are 0 if left out.
    """

    _fields = ("next", "weights", "final")
    next: Array
    weights: Array | None
    final: Array | None

    def __init__(
        self, next: ArrayLike, weights: ArrayLike | None = None, final: ArrayLike | None = None
    ) -> None:
        self._keep(
            next=own_indices(next, "Automaton next"),
            weights=own_weights(weights, "Automaton weights"),
            final=own_weights(final, "Automaton final"),
        )
        self._keep(_compiled=(_core.automaton(self.next, self.weights, self.final, None, None),))


class LayeredAutomaton(CompiledClue):
    """An automaton for one sequence, whose arcs differ from square to square.

    `next` and `weights` are (layers, states, columns). Label `c` on square `i` takes the arc at
    `[layer_of[i], s, classes[c]]`. The rest is as in `Automaton`.
    """

    _fields = ("next", "weights", "final", "classes", "layer_of")
    next: Array
    weights: Array | None
    final: Array | None
    classes: Array
    layer_of: Array

    def __init__(
        self,
        next: ArrayLike,
        weights: ArrayLike | None,
        final: ArrayLike | None,
        classes: ArrayLike,
        layer_of: ArrayLike,
    ) -> None:
        self._keep(
            next=own_indices(next, "Automaton next"),
            weights=own_weights(weights, "Automaton weights"),
            final=own_weights(final, "Automaton final"),
            classes=own_indices(classes, "Automaton classes", flat=True),
            layer_of=own_indices(layer_of, "Automaton layer_of", flat=True),
        )
        compiled = _core.automaton(self.next, self.weights, self.final, self.classes, self.layer_of)
        self._keep(_compiled=(compiled,))
