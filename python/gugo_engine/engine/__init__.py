"""`Engine`, its options, its batches and its results."""

from .engine import Engine, explain, score
from .results import Labeling, Marginals, Term

__all__ = ["Engine", "Labeling", "Marginals", "Term", "explain", "score"]
