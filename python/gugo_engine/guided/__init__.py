"""Tree search guided by a network of the caller's."""

from .search import Evaluator, Game, GuidedSearch, Leaves

__all__ = ["Evaluator", "Game", "GuidedSearch", "Leaves"]
