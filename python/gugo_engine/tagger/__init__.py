"""What every model that labels text shares: rules, documents, results and explanations."""

from ..clues.board import SequenceBoard as Board
from ..display.shown import Reason
from .base import Tagger
from .explanation import Explanation
from .tagged import Span, Tagged

__all__ = ["Board", "Explanation", "Reason", "Span", "Tagged", "Tagger"]
