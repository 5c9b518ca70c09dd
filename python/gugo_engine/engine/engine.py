"""The engine: finds labelings, and scores and explains given ones."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, overload

from numpy.typing import ArrayLike

from .. import _core
from ..arrays import Array, as_flag, as_int
from ..clues import Clues, CluesLike
from ..clues.collection import Compiled, as_clues
from ..clues.names import Names, as_label, in_order, indices
from ..clues.span_scores import SpansLike
from ..errors import GugoError
from . import batches
from .options import core_options, usable_cores
from .results import ChosenSpans, Labeling, Marginals, Term
from .span_choice import choose_spans

_BatchArguments: TypeAlias = tuple[
    _core.Options, list[Any], Compiled, list[Compiled] | None, bool, int, bool
]


class Engine:
    """Finds the best labeling by tree search, and says whether it proved it best.

    `simulations` is one sequence's budget; None scales it to the board. `time_limit` is seconds
    for one sequence. `threads` is for batches; None is every core that the process may use.
    Without a time limit, the same input and `seed` give the same result. Safe to share between
    threads.
    """

    __slots__ = ("_options", "_paper", "_settings")

    def __init__(
        self,
        simulations: int | None = None,
        time_limit: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        settings = {"time_limit": time_limit, "seed": seed, "threads": threads}
        self.__setstate__((False, {"simulations": simulations, **settings}))

    @classmethod
    def paper(
        cls,
        simulations: int = 200,
        exploration: float = 1.4,
        tau: float = 1.0,
        order: Literal["jump", "left_to_right", "right_to_left"] = "jump",
        single_candidate: bool = True,
        neighbors_only: bool = True,
        neighborhood: Literal["grid", "sequence"] = "grid",
        max_depth: int | None = 4,
        memoize: bool = True,
        reuse_tree: bool = True,
        time_limit: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> "Engine":
        """The GuGo paper's search, with its speed-ups. `simulations` is one move's budget."""
        settings = {name: value for name, value in locals().items() if name != "cls"}
        engine = object.__new__(cls)
        engine.__setstate__((True, settings))
        return engine

    @classmethod
    def vanilla(cls, simulations: int = 200, *args: Any, **settings: Any) -> "Engine":
        """`Engine.paper` with its speed-ups off. Name one to switch it back on."""
        off = {"single_candidate": False, "neighbors_only": False, "memoize": False}
        return cls.paper(simulations, *args, **{**off, "max_depth": None, **settings})

    def _tuned(self, **settings: Any) -> "Engine":
        """A copy with inner settings changed (cpp/options.hpp): for tests and benchmarks."""
        engine = object.__new__(type(self))
        engine.__setstate__((self._paper, self._settings | settings))
        return engine

    def __getstate__(self) -> tuple[bool, dict[str, Any]]:
        return self._paper, self._settings

    def __setstate__(self, state: tuple[bool, dict[str, Any]]) -> None:
        self._paper, self._settings = state
        self._options = core_options(*state)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._settings.items())
        return f"Engine{'.paper' if self._paper else ''}({settings})"

    def label(
        self, priors: ArrayLike, clues: CluesLike = None, *, logits: bool = False
    ) -> Labeling:
        """Labels one sequence.

        `priors` is (fragments, labels): rows of probabilities, or with `logits=True` any scores.
        Raises InputError, InfeasibleError or BudgetError.
        """
        clues = as_clues(clues)
        result = _core.label(self._options, priors, clues._compiled, as_flag(logits, "logits"))
        return Labeling(result, clues._names)

    @overload
    def label_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: Literal["raise"] = "raise",
    ) -> list[Labeling]: ...

    @overload
    def label_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: Literal["return"],
    ) -> list[Labeling | GugoError]: ...

    def label_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: str = "raise",
    ) -> list[Any]:
        """Labels many sequences, on several threads.

        `priors` is a list of (fragments, labels) arrays, or one (sequences, fragments, labels).
        `clues` apply to all, and `each` has further clues for each one. Rows where `mask` is false
        are dropped unread. `errors="return"` puts a failed sequence's exception in its place.
        """
        batch = batches.prepare(priors, clues, each, mask, errors)
        found = _core.label_batch(*self._arguments(batch, logits), Labeling, batch.names)
        return batch.settle(*found)

    def _arguments(self, batch: batches.Batch, logits: bool) -> _BatchArguments:
        threads = self._settings["threads"] or usable_cores()
        logits = as_flag(logits, "logits")
        return self._options, batch.rows, batch.shared, batch.own, logits, threads, batch.stop

    def top_k(
        self, priors: ArrayLike, clues: CluesLike = None, *, k: int, logits: bool = False
    ) -> list[Labeling]:
        """Up to `k` distinct labelings, best first, always by the default search.

        Each one's `bound` and `optimal` speak of the labelings not ranked before it.
        """
        clues = as_clues(clues)
        k = min(as_int(k, "k", 1), 2**40)
        found = _core.top_k(self._options, priors, clues._compiled, as_flag(logits, "logits"), k)
        return [Labeling(result, clues._names) for result in found]

    def label_spans(
        self,
        spans: SpansLike,
        scores: ArrayLike,
        *,
        n: int,
        types: int | Iterable[str],
        nested: bool = False,
        clues: CluesLike = None,
    ) -> ChosenSpans:
        """The candidates with the highest sum of which none overlap or, if `nested`, none cross.

        `spans` has rows (start, stop, type) in a sequence of `n` fragments, and `types` is the
        names of the types, or their number. `clues` judge the outermost spans, written as the
        labels O, B-type and I-type.
        """
        return choose_spans(self._options, spans, scores, n, types, nested, clues)

    def marginals(
        self, priors: ArrayLike, clues: CluesLike = None, *, logits: bool = False
    ) -> Marginals:
        """Each label's probability at each position: exact if the clues allow, or an estimate."""
        clues = as_clues(clues)
        found, failed = _core.inference.marginals(
            self._options, [priors], clues._compiled, None, as_flag(logits, "logits"), 1, True
        )
        if failed:
            raise failed.pop(0)
        return _marginals(*found[0], clues._names)

    @overload
    def marginals_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: Literal["raise"] = "raise",
    ) -> list[Marginals]: ...

    @overload
    def marginals_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: Literal["return"],
    ) -> list[Marginals | GugoError]: ...

    def marginals_batch(
        self,
        priors: ArrayLike | Iterable[ArrayLike],
        clues: CluesLike = None,
        *,
        each: Iterable[CluesLike] | None = None,
        logits: bool = False,
        mask: ArrayLike | None = None,
        errors: str = "raise",
    ) -> list[Any]:
        """`marginals` for many sequences, on several threads. It takes what `label_batch` does."""
        batch = batches.prepare(priors, clues, each, mask, errors)
        found, failed = _core.inference.marginals(*self._arguments(batch, logits))
        named = zip(found, batch.names, strict=False)
        return batch.settle([_marginals(*answer, names) for answer, names in named], failed)


def _marginals(probabilities: Array, log_partition: float | None, names: Names) -> Marginals:
    columns = None if names is None else list(names)
    return Marginals(probabilities, log_partition is not None, columns, log_partition)


def _label_indices(labels: Any, clues: Clues) -> list[int]:
    listed = in_order(labels.labels if isinstance(labels, Labeling) else labels, "labels")
    checked = [as_label(label, f"labels[{at}]") for at, label in enumerate(listed)]
    return indices(checked, clues._names, "labels")


def score(priors: ArrayLike, clues: CluesLike, labels: Any, *, logits: bool = False) -> float:
    """The score of `labels` (indices or names): -inf if they break a ban."""
    clues = as_clues(clues)
    chosen = _label_indices(labels, clues)
    return _core.score(priors, clues._compiled, chosen, as_flag(logits, "logits"))


def explain(
    priors: ArrayLike, clues: CluesLike, labels: Any, *, logits: bool = False
) -> list[Term]:
    """The terms that sum to the score: each fragment's prior, then each clue that adds anything."""
    clues = as_clues(clues)
    chosen = _label_indices(labels, clues)
    terms = _core.explain(priors, clues._compiled, chosen, as_flag(logits, "logits"))
    owners = clues._owners()
    return [Term(None if at < 0 else owners[at], squares, weight) for at, squares, weight in terms]
