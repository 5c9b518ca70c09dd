"""What every model that labels text shares: rules, documents, results and explanations."""

from .base import Tagger
from .boards import Board
from .explanation import Explanation, Reason
from .tagged import Span, Tagged

__all__ = ["Board", "Explanation", "Reason", "Span", "Tagged", "Tagger"]
