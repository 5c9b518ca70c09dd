"""A tree-search decoder for sequence labeling: `Engine().label(priors, clues)`."""

import importlib
from typing import TYPE_CHECKING, Any

from .clues import (
    Automaton,
    Boundary,
    Clues,
    Count,
    Emission,
    Grammar,
    Link,
    Pattern,
    Pin,
    Scheme,
    SpanScores,
    Transition,
)
from .engine import Engine, explain, score
from .engine.results import Labeling, Marginals
from .errors import (
    BudgetError,
    GugoError,
    InfeasibleError,
    InputError,
    MissingExtraError,
    ModelError,
)

if TYPE_CHECKING:
    from .clues.crf import clues_from_crf
    from .corpus import Corpus, read_corpus
    from .guided import Game, GuidedSearch
    from .jobs.bench import compare_searches
    from .labeler import Labeler
    from .mm_tag import MMTag
    from .pretrained import PretrainedTagger
    from .rules.collection import Rules
    from .tagger import Span, Tagged, Tagger
    from .tagger.explanation import Explanation
    from .tagger.function import FunctionTagger

__version__ = "0.1.0"

__all__ = [
    "Automaton",
    "Boundary",
    "BudgetError",
    "Clues",
    "Corpus",
    "Count",
    "Emission",
    "Engine",
    "Explanation",
    "FunctionTagger",
    "Game",
    "Grammar",
    "GugoError",
    "GuidedSearch",
    "InfeasibleError",
    "InputError",
    "Labeler",
    "Labeling",
    "Link",
    "MMTag",
    "Marginals",
    "MissingExtraError",
    "ModelError",
    "Pattern",
    "Pin",
    "PretrainedTagger",
    "Rules",
    "Scheme",
    "Span",
    "SpanScores",
    "Tagged",
    "Tagger",
    "Transition",
    "clues_from_crf",
    "compare_searches",
    "explain",
    "read_corpus",
    "score",
]

# Loaded on first use, so that the engine alone imports nothing but NumPy.
_LAZY = {
    "Corpus": "corpus",
    "Explanation": "tagger.explanation",
    "FunctionTagger": "tagger.function",
    "Game": "guided",
    "GuidedSearch": "guided",
    "Labeler": "labeler",
    "MMTag": "mm_tag",
    "PretrainedTagger": "pretrained",
    "Rules": "rules.collection",
    "Span": "tagger",
    "Tagged": "tagger",
    "Tagger": "tagger",
    "clues_from_crf": "clues.crf",
    "compare_searches": "jobs.bench",
    "read_corpus": "corpus",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # A type checker would take any name for an attribute of the module.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)
