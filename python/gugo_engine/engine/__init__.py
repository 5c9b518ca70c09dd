"""`Engine`, its options, its batches and its results."""

from .engine import Engine, explain, score
from .results import ChosenSpans, Labeling, Marginals, Term

__all__ = ["ChosenSpans", "Engine", "Labeling", "Marginals", "Term", "explain", "score"]
