"""From a grammar's pattern to an automaton that charges for breaking it."""

import functools
import math

import numpy as np

from ... import _core
from ..automata import Automaton
from .dfa import Dfa
from .labels import dfa_of

_dfa_of = functools.lru_cache(maxsize=64)(dfa_of)


@functools.lru_cache(maxsize=64)
def compiled(
    pattern: str, weight: float, forbid: bool, scheme: str | None, names: tuple[str, ...]
) -> tuple[_core.PlacedClue, ...]:
    dfa = _dfa_of(pattern, names, scheme)
    obeyed = dfa._replace(accepts=[accepts != forbid for accepts in dfa.accepts])
    return charging(obeyed, weight)._compile(names)


def charging(dfa: Dfa, weight: float) -> Automaton:
    """Adds `weight` once unless `dfa` accepts, on the first label that settles it.

    A minimal automaton has at most one state that can no longer accept. Charging on the way into
    it, not at the end, lets an explanation point at the label and the search drop it early.
    """
    table, accepts = np.array(dfa.next)[:, list(dfa.classes)], np.array(dfa.accepts)
    states = np.arange(len(table))
    lost = ~accepts & (table == states[:, None]).all(axis=1) & (states > 0)
    charged = lost[table] & ~lost[:, None]
    final = np.where(accepts | lost, 0.0, weight)
    if weight == -math.inf:
        return Automaton(np.where(lost[table], -1, table), None, final)
    return Automaton(table, np.where(charged, weight, 0.0), final)
