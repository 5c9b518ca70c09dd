"""The one route from text to labels:

text -> Document -> scores -> Board -> Engine -> Tagged
        cut once    scorer    + learned clues
                              + rules
"""

from .tagged import Span, Tagged
from .tagger import Tagger

__all__ = ["Span", "Tagged", "Tagger"]
