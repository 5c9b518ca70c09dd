"""Learns the clues that no chain can hold, from any model's boards for text that it never saw."""

from .learning import learn_long_range
from .model import LongRange

__all__ = ["LongRange", "learn_long_range"]
