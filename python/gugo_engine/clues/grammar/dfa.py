"""The minimal deterministic automaton of an expression over labels.

No library does this step, because a pattern past the limit must be refused at once: interegular
and greenery build the whole automaton, however large, and cannot be stopped on the way.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from ...errors import InputError
from .expressions import Expression, Positions, members

State = TypeVar("State", bound=Hashable)

# Decoding takes time in proportion to the states; at this many it is a thousand times a chain's.
MAX_STATES = 10_000
# A few states with thousands of positions each are as slow to find. This is about 0.3 s.
_MAX_STEPS = 1_000_000


class Dfa(NamedTuple):
    """From state 0, label c leads from s to `next[s][classes[c]]`. No arc is missing."""

    classes: Sequence[int]
    next: Sequence[Sequence[int]]
    accepts: Sequence[bool]


def determinized(expression: Expression[frozenset[int]], labels: int) -> Dfa:
    """The subset construction, over classes of the labels that no symbol tells apart."""
    positions = Positions(expression)
    symbols = list(dict.fromkeys(positions.values.values()))
    classes = numbered([tuple(c in symbol for symbol in symbols) for c in range(labels)])
    width = max(classes) + 1
    columns = [{classes[c] for c in symbol} for symbol in symbols]
    symbol_at = dict(zip(positions.values, numbered([*positions.values.values()]), strict=True))
    # Once a closing `.*` is reached, the other positions no longer matter. Dropping them keeps a
    # choice of k patterns such as `.* A .* A .*` to 2^k states, from 3^k.
    closing = sum(
        1 << p
        for p, symbol in positions.values.items()
        if len(symbol) == labels and positions.follow[p] >> p & positions.follow[p] & 1
    )
    matched = closing & -closing | positions.END
    steps, long_ints = 0, 1 + len(positions.follow) / 2000

    def row(state: int) -> list[int]:
        nonlocal steps
        after: dict[int, int] = defaultdict(int)
        for p in members(state & ~positions.END):
            after[symbol_at[p]] |= positions.follow[p]
        targets = [0] * width
        for symbol, follow in after.items():
            steps += 1 + len(columns[symbol]) // 2
            for column in columns[symbol]:
                targets[column] |= follow
        steps += state.bit_count() + width // 2
        if steps * long_ints > _MAX_STEPS:
            raise _too_large(f"{_MAX_STEPS:,} steps to build")
        return [matched if t & closing and t & positions.END else t for t in targets]

    states, table = reachable(positions.start, row)
    return Dfa(classes, table, [bool(state & positions.END) for state in states])


def numbered(items: Sequence[Hashable]) -> list[int]:
    """Equal items get the same number, counting from 0."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]


def reachable(
    start: State, row: Callable[[State], Sequence[State]]
) -> tuple[list[State], list[list[int]]]:
    """The states that `row` leads to from `start`, and their arcs by number."""
    states, numbers, table = [start], {start: 0}, []
    for state in states:
        targets = row(state)
        for target in targets:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        if len(states) > MAX_STATES:
            raise _too_large(f"{MAX_STATES:,} states")
        table.append([numbers[target] for target in targets])
    return states, table


def _too_large(limit: str) -> InputError:
    return InputError(
        f"the Grammar's automaton passes the limit of {limit}. A counted gap after .* doubles the"
        " states with each label: give a Pattern offsets instead, or write several small grammars"
    )


def minimal(dfa: Dfa) -> Dfa:
    """Hopcroft's (1971) refinement, in O(classes * states * log states).

    A block is split wherever some class leads only a part of it into another block. The smaller
    part gets the new number, and only it must be tried as that other block.
    """
    sources: list[dict[int, list[int]]] = [defaultdict(list) for _ in dfa.next]
    for state, targets in enumerate(dfa.next):
        for column, target in enumerate(targets):
            sources[target][column].append(state)
    block_of = [0] * len(dfa.next)
    blocks = [set(range(len(dfa.next)))]
    waiting: list[int] = []

    def split(states: Sequence[int]) -> None:
        touched: dict[int, set[int]] = defaultdict(set)
        for state in states:
            touched[block_of[state]].add(state)
        for block, part in touched.items():
            if len(part) < len(blocks[block]):
                blocks[block] -= part
                blocks[block], part = sorted((blocks[block], part), key=len, reverse=True)
                for state in part:
                    block_of[state] = len(blocks)
                waiting.append(len(blocks))
                blocks.append(part)

    split([state for state, accepts in enumerate(dfa.accepts) if accepts])
    while waiting:
        leading_in: dict[int, list[int]] = defaultdict(list)
        for target in blocks[waiting.pop()]:
            for column, states in sources[target].items():
                leading_in[column] += states
        for states in leading_in.values():
            split(states)
    one_of = [min(block) for block in blocks]
    kept, table = reachable(
        one_of[block_of[0]], lambda state: [one_of[block_of[t]] for t in dfa.next[state]]
    )
    return Dfa(dfa.classes, table, [dfa.accepts[state] for state in kept])
