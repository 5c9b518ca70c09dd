"""Regular expressions over any alphabet, and the nondeterministic automaton of one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

Value = TypeVar("Value", bound=Hashable)

# A set of positions is an int's bits, so each step costs in proportion to their number.
MAX_SYMBOLS = 10_000


@dataclass(frozen=True)
class Symbol(Generic[Value]):
    value: Value


@dataclass(frozen=True)
class Series(Generic[Value]):
    items: "tuple[Expression[Value], ...]"


@dataclass(frozen=True)
class Choice(Generic[Value]):
    items: "tuple[Expression[Value], ...]"


@dataclass(frozen=True)
class Repeat(Generic[Value]):
    item: "Expression[Value]"
    least: int = 0
    most: int | None = None

    @property
    def copies(self) -> int:
        return max(self.least, 1) if self.most is None else self.most


Expression: TypeAlias = Symbol[Value] | Series[Value] | Choice[Value] | Repeat[Value]


def size(expression: Expression[Value]) -> int:
    """The number of symbols, once each counted repeat is written out."""
    if isinstance(expression, Symbol):
        return 1
    if isinstance(expression, Repeat):
        return max(expression.copies * size(expression.item), 1)
    return max(sum(map(size, expression.items)), 1)


def members(bits: int) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest


class Positions(Generic[Value]):
    """The position automaton (Glushkov 1961), built from the right in one pass.

    Each occurrence of a symbol is a position. A state is the set of positions that may be read
    next, and holds `END` if the input may stop. Reading position p leads to `follow[p]`, so

        step(state, x) = the union of follow[p] over p in state where values[p] matches x.
    """

    END = 1

    def __init__(self, expression: Expression[Value]) -> None:
        self.values: dict[int, Value] = {}
        self.follow = [0]
        self.start = self._first(expression, self.END)

    def _first(self, expression: Expression[Value], after: int) -> int:
        """The state in which `expression` is still to be read, and then `after`."""
        if isinstance(expression, Symbol):
            self.values[len(self.follow)] = expression.value
            self.follow.append(after)
            return 1 << (len(self.follow) - 1)
        state = after
        if isinstance(expression, Series):
            for item in reversed(expression.items):
                state = self._first(item, state)
        elif isinstance(expression, Choice):
            state = 0
            for item in expression.items:
                state |= self._first(item, after)
        else:
            for copy in reversed(range(expression.copies)):
                loops = expression.most is None and copy == expression.copies - 1
                state = (self._loop if loops else self._first)(expression.item, state)
                state |= after if copy >= expression.least else 0
        return state

    def _loop(self, item: Expression[Value], after: int) -> int:
        """`item` once or more. A spare position stands for its start until that is known."""
        spare = len(self.follow)
        self.follow.append(0)
        first = self._first(item, after | 1 << spare) & ~(1 << spare)
        for position in range(spare + 1, len(self.follow)):
            if self.follow[position] >> spare & 1:
                self.follow[position] ^= 1 << spare
                self.follow[position] |= first
        return first
