"""`Grammar`: a regular expression over labels, as a clue."""

import functools
import math
import reprlib

import numpy as np

from ... import _core
from ...arrays import as_flag, as_float
from ...errors import InputError
from ...text.spans import scheme_name
from ..automata import Automaton
from ..kinds import Clue
from ..names import Names
from .dfa import Dfa
from .labels import dfa_of
from .parser import parse

__all__ = ["Grammar"]


class Grammar(Clue):
    """Adds `weight` (0 or less), once, if the whole labeling does not match `pattern`.

    With `forbid=True`, it adds `weight` if the labeling does match. A pattern is label names parted
    by white space, with `.`, `[A B]`, `[^A B]`, `( )`, `|`, `*`, `+`, `?`, `{m}`, `{m,}` and
    `{m,n}`. `<X>` is one span of type X: `B-X I-X*` in IOB2, `X+` for plain labels. Names alone
    do not show IOB1 or IOE1, so for those give `scheme`.
    """

    _fields = ("pattern", "weight", "forbid", "scheme")
    pattern: str
    weight: float
    forbid: bool
    scheme: str | None

    def __init__(
        self,
        pattern: str,
        weight: float = -math.inf,
        forbid: bool = False,
        scheme: str | None = None,
    ) -> None:
        if not isinstance(pattern, str):
            raise InputError(f"Grammar pattern must be a string, not {reprlib.repr(pattern)}")
        parse(pattern)
        self._keep(
            pattern=pattern,
            weight=as_float(weight, "Grammar weight"),
            forbid=as_flag(forbid, "Grammar forbid"),
            scheme=None if scheme is None else scheme_name(scheme),
        )
        if not self.weight <= 0:
            raise InputError(f"Grammar weight is {weight}; it is a cost, so give 0 or less")

    def _compile(self, names: Names) -> tuple[_core.PlacedClue, ...]:
        if not names:
            raise InputError("a Grammar reads the label names; pass Clues([...], labels=[...])")
        return _compiled(self.pattern, self.weight, self.forbid, self.scheme, names)


_dfa_of = functools.lru_cache(maxsize=64)(dfa_of)


@functools.lru_cache(maxsize=64)
def _compiled(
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
