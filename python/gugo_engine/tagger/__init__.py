"""What every model that labels text shares: rules, documents, results and explanations."""

from ..clues.board import SequenceBoard as Board
from .base import Tagger
from .explanation import Explanation, Reason
from .scored import FunctionTagger
from .tagged import Span, Tagged

__all__ = ["Board", "Explanation", "FunctionTagger", "Reason", "Span", "Tagged", "Tagger"]
