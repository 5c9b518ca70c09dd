"""`Grammar`: a regular expression over labels, as a clue."""

import math
import reprlib

from ... import _core
from ...arrays import as_flag, as_float
from ...errors import InputError
from ...text.spans import scheme_name
from ..kinds import Clue
from ..names import Names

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
        from .parser import parse  # Here, so that programs with no grammar start sooner.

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
        from .compiling import compiled

        return compiled(self.pattern, self.weight, self.forbid, self.scheme, names)
