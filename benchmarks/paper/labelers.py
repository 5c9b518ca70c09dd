"""Our systems' labels for a split. They share one set of trained networks for each seed."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from gugo_engine import Engine, Labeler

from .cache import Cache, CachedEncoder
from .data import Labels, Split, quality, standard_split

SIMULATIONS = 200  # A move, for the paper's search in Tables 2 and 3.
TAUS = (1.0, 0.3, 0.1, 0.03, 0.01)
_TUNED_ON = 150  # Sequences of dev.


class SharingLabeler(Labeler):
    """A `Labeler` that reads its vectors and networks from the cache when they are there."""

    def __init__(self, split: Split, seed: int, weights: str, cache: Cache) -> None:
        super().__init__(split.encoder, seed=seed, weights=weights)
        self._cache, self._run = cache, f"{split.name}/networks-seed{seed}"

    def _open_encoder(self, *arguments: Any) -> Any:
        return CachedEncoder(str(self.encoder), self._cache.folder)

    def _fit_priors(self, *arguments: Any) -> Any:
        return self._cache.get(self._run, partial(super()._fit_priors, *arguments))


class Labelers:
    def __init__(self, data: Path, cache: Cache) -> None:
        self._data, self._cache = data, cache

    def trained(self, split: Split, seed: int, weights: str) -> Labeler:
        labeler = SharingLabeler(split, seed, weights, self._cache)
        fit = partial(labeler.fit, *split.train, dev=split.dev)
        return self._cache.get(f"{split.name}/labeler-{weights}-seed{seed}", fit)

    def tau(self, corpus: str, weights: str) -> float:
        """The paper gives no temperature, so it is chosen on dev, for jump labeling."""
        split = standard_split(self._data, corpus)

        def dev_qualities() -> dict[float, float]:
            labeler = self.trained(split, 0, weights)
            boards = labeler.boards(split.dev.fragments[:_TUNED_ON])
            gold = split.dev.labels[:_TUNED_ON]
            return {
                tau: quality(gold, labeler.decode(boards, Engine.paper(SIMULATIONS, tau=tau)))
                for tau in TAUS
            }

        found = self._cache.get(f"{corpus}/tau-{weights}", dev_qualities)
        return max(TAUS, key=found.__getitem__)

    def labels(self, split: Split, seed: int) -> dict[str, Labels]:
        """By search; for the paper's search, by "weights/order"."""
        fitted = partial(self._default_searches, split, seed)
        found = dict(self._cache.get(f"{split.name}/labels-default-seed{seed}", fitted))
        for weights, order in product(
            ("observed", "fitted"), ("jump", "left_to_right", "right_to_left")
        ):
            run = partial(self._paper_search, split, seed, weights, order)
            name = f"{split.name}/labels-{weights}-{order}-seed{seed}"
            found[f"{weights}/{order}"] = self._cache.get(name, run)
        return found

    def _default_searches(self, split: Split, seed: int) -> dict[str, Labels]:
        labeler = self.trained(split, seed, "fitted")
        boards = labeler.boards(split.test.fragments)
        return {name: labeler.decode(boards, name) for name in ("argmax", "viterbi", "default")}

    def _paper_search(self, split: Split, seed: int, weights: str, order: str) -> Labels:
        tau = self.tau(split.corpus, weights)
        engine = Engine.paper(SIMULATIONS, tau=tau, order=order, seed=seed)
        return self.trained(split, seed, weights).predict(split.test.fragments, search=engine)
