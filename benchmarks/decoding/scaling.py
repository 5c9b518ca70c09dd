"""How the cost grows with threads and length, and what single calls cost."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gugo_engine import Engine

from .boards import Array, Family, documents
from .memory import peak_megabytes
from .peers import gugo
from .timing import Stopwatch, in_turns, print_table, short, watched_in_turns


def threads(families: dict[str, Family]) -> None:
    rows = []
    for family in families.values():
        # Ten copies, so that the fastest families are not all start-up.
        many = family.subset(list(range(len(family.scores))) * 10)
        whole = [partial(gugo.solve, many, threads=count) for count in (1, 2)]
        alone = [partial(_batch_alone, many, Engine(threads=count)) for count in (1, 2)]
        one, two, one_alone, two_alone = watched_in_turns(whole + alone, 8)
        rows.append([f"`{family.name}`", f"{one_alone / two_alone:.2f}", f"{one / two:.2f}"])
    print_table(["Boards", "`label_batch` and `.labels`", "With links built and all freed"], rows)


def _batch_alone(family: Family, engine: Engine, stopwatch: Stopwatch) -> list[Array]:
    own = family.own_clues()
    with stopwatch:
        results = engine.label_batch(family.scores, family.clues, each=own, logits=True)
        return [result.labels for result in results]


def length() -> None:
    """One long board against ten short ones, so that both sides read as much memory."""
    engine = Engine(threads=1)
    rng = np.random.default_rng(0)
    sides = [_planted(rng, [10_000] * 10), _planted(rng, [100_000])]
    times = in_turns([partial(family.label, engine) for family in sides], 5)
    rows = []
    for family, seconds in zip(sides, times, strict=True):
        assert family.gold is not None and family.links is not None
        results = family.label(engine)
        found = all(map(np.array_equal, (result.labels for result in results), family.gold))
        rows.append(
            [
                f"{len(family.scores[0]):,}",
                f"{len(family.links[0]):,}",
                short(1e3 * seconds / len(results)),
                short(peak_megabytes(family.subset([0]), engine)),
                "yes" if found and all(result.optimal for result in results) else "no",
            ]
        )
    print_table(["Fragments", "Links", "ms", "MB", "Planted answer found and proved"], rows)


def _planted(rng: np.random.Generator, lengths: list[int]) -> Family:
    """One-word first mentions favour a wrong type, by less than their links can overturn."""
    family = documents(rng, lengths, margin=25)
    assert family.gold is not None and family.links is not None
    for scores, gold, links in zip(family.scores, family.gold, family.links, strict=True):
        firsts = np.setdiff1d(links[:, 0], links[:, 1])
        firsts = firsts[gold[firsts + 1] == 0]
        scores[firsts, (gold[firsts] + 1) % 8 + 1] = scores[firsts, gold[firsts]] + 1
    return family


def _microseconds(arguments: list[tuple[Any, ...]], *calls: Callable[..., Any]) -> list[float]:
    def repeat(call: Callable[..., Any]) -> list[Any]:
        return [call(*each) for each in arguments]

    return [1e6 * t / len(arguments) for t in in_turns([partial(repeat, c) for c in calls], 1)]


def calls(families: dict[str, Family]) -> None:
    engine = Engine(threads=1)
    tiny = [(np.random.default_rng(0).dirichlet(np.ones(3), 3),)] * 1000
    times = _microseconds(tiny, lambda priors: engine.label(priors).labels, np.argmax)
    pairs = [("`label` on 3 by 3", "`numpy.argmax`", *times)]
    top_k, label = partial(engine.top_k, k=10, logits=True), partial(engine.label, logits=True)
    for family in families.values():
        own = family.own_clues() or [None] * len(family.scores)
        boards = [(s, family.clues + clue) for s, clue in zip(family.scores, own, strict=True)]
        times = _microseconds(boards, top_k, label)
        pairs.append((f"`top_k(k=10)` on `{family.name}`", "`label`", *times))
    rows = [
        [name, short(own), peer, short(its), f"{own / its:.1f}"] for name, peer, own, its in pairs
    ]
    print_table(["Call", "µs", "Beside", "µs", "Ratio"], rows)
