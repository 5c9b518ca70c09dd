"""What adds to a labeling's score: the kinds of clue, and `Clues`, which compiles them."""

from .collection import Clues, CluesLike
from .kinds import Boundary, Clue, Count, Emission, Link, Pattern, Pin, Transition
from .schemes import Scheme

__all__ = [
    "Boundary",
    "Clue",
    "Clues",
    "CluesLike",
    "Count",
    "Emission",
    "Link",
    "Pattern",
    "Pin",
    "Scheme",
    "Transition",
]
