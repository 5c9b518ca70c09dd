"""The rivals' labels for a split's test set, each at the settings that did best on dev."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import bilstm_crf, crfsuite
from .cache import Cache, CachedEncoder
from .data import Labels, Split, quality, standard_split


class Baselines:
    def __init__(self, data: Path, cache: Cache) -> None:
        self._data, self._cache = data, cache

    def network_setting(self, corpus: str) -> int:
        """An index into the grid."""
        split = standard_split(self._data, corpus)
        return max(range(len(bilstm_crf.GRID)), key=lambda k: self._fit(split, k, 0).dev_quality)

    def penalty(self, corpus: str) -> float:
        split = standard_split(self._data, corpus)

        def dev_quality(penalty: float) -> float:
            run = partial(crfsuite.run, split.train, split.dev, split.unit, penalty)
            found = self._cache.get(f"{corpus}/crfsuite-dev-{penalty}", run)
            return quality(split.dev.labels, found.labels)

        return max(crfsuite.PENALTIES, key=dev_quality)

    def network_labels(self, split: Split, seeds: Sequence[int]) -> Labels:
        """Given several seeds, their networks vote."""
        setting = self.network_setting(split.corpus)
        return bilstm_crf.decode([self._fit(split, setting, seed) for seed in seeds])

    def crfsuite_labels(self, split: Split) -> Labels:
        run = partial(crfsuite.run, split.train, split.test, split.unit, self.penalty(split.corpus))
        return self._cache.get(f"{split.name}/crfsuite", run).labels

    def _fit(self, split: Split, setting: int, seed: int) -> bilstm_crf.Scored:
        encoder = CachedEncoder(split.encoder, self._cache.folder)
        fit = partial(bilstm_crf.fit, split, encoder, bilstm_crf.GRID[setting], seed)
        return self._cache.get(f"{split.name}/bilstm-crf-setting{setting}-seed{seed}", fit)
