"""What adds to a labeling's score: the kinds of clue, and `Clues`, which compiles them."""

from .automata import Automaton
from .collection import Clues, CluesLike
from .grammar import Grammar
from .kinds import Boundary, Clue, Count, Emission, Link, Pattern, Pin, Transition
from .schemes import Scheme
from .span_scores import SpanScores

__all__ = [
    "Automaton",
    "Boundary",
    "Clue",
    "Clues",
    "CluesLike",
    "Count",
    "Emission",
    "Grammar",
    "Link",
    "Pattern",
    "Pin",
    "Scheme",
    "SpanScores",
    "Transition",
]
