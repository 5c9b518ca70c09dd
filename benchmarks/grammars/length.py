"""One long sequence of citations under a grammar and a span rule. Memory needs Linux."""

import ctypes
import itertools
import multiprocessing
import re
from pathlib import Path

import numpy as np

from gugo_engine import Engine, Labeling, Rules

from .citations import PATTERN, Array, Citations

RULES = rf"""
[[grammar]]
pattern = "({PATTERN})+"

[[span]]
type = "date"
regex = '.*\d{{4}}.*'
"""


class LongBoard:
    def __init__(self, citations: Citations, length: int) -> None:
        words = itertools.cycle(itertools.chain(*citations.words))
        self._words = list(itertools.islice(words, length))
        self._scores: Array = np.resize(
            np.vstack(citations.scores), (length, len(citations.labels))
        )
        self._chain, self._labels, self._rules = citations.chain(), citations.labels, Rules(RULES)

    def label(self) -> Labeling:
        """From the words: the rules' clues are made in each call."""
        clues = self._chain + self._rules.clues(self._words, self._labels)
        return Engine().label(self._scores, clues, logits=True)

    def peak_megabytes(self) -> float:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(self._measure)

    def _measure(self) -> float:
        self._rules.clues(self._words[:10_000], self._labels)  # Fills the caches of words.
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _kilobytes("VmRSS")
        self.label()
        return (_kilobytes("VmHWM") - before) / 1024


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])
