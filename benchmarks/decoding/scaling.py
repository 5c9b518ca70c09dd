"""How the cost grows with threads and length, and what single calls cost."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gugo_engine import Engine

from .boards import Array, Family
from .made import documents
from .memory import peak_megabytes
from .peers import gugo
from .timing import Stopwatch, in_turns, print_table, short, watched_in_turns


def threads(families: dict[str, Family]) -> None:
    rows = []
    for family in families.values():
        many = repeated(family)
        whole = [partial(gugo.solve, many, threads=count) for count in (1, 2)]
        alone = [partial(_batch_alone, many, Engine(threads=count)) for count in (1, 2)]
        one, two, one_alone, two_alone = watched_in_turns(whole + alone, 1.5)
        rows.append([f"`{family.name}`", f"{one_alone / two_alone:.2f}", f"{one / two:.2f}"])
    print_table(["Boards", "`label_batch` and `.labels`", "With links built and all freed"], rows)


def repeated(family: Family) -> Family:
    """Ten copies of a family that is so fast that its time would be all start-up."""
    fast = family.counts is None and family.name != "tangled"
    return family.subset(list(range(len(family.scores))) * (10 if fast else 1))


def _batch_alone(family: Family, engine: Engine, stopwatch: Stopwatch) -> list[Array]:
    own = family.own_clues()
    with stopwatch:
        results = engine.label_batch(family.scores, family.clues, each=own, logits=True)
        return [result.labels for result in results]


def length() -> None:
    """One long board against ten short ones, so that both sides read as much memory."""
    engine = Engine(threads=1)
    rng = np.random.default_rng(0)
    sides = [planted(rng, [10_000] * 10), planted(rng, [100_000])]
    times = in_turns([partial(family.label, engine) for family in sides], 2)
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


def planted(rng: np.random.Generator, lengths: list[int]) -> Family:
    """One-word first mentions favour a wrong type, by less than their links can overturn."""
    family = documents(rng, lengths, margin=25)
    assert family.gold is not None and family.links is not None
    for scores, gold, links in zip(family.scores, family.gold, family.links, strict=True):
        firsts = np.setdiff1d(links[:, 0], links[:, 1])
        firsts = firsts[gold[firsts + 1] == 0]
        scores[firsts, (gold[firsts] + 1) % 8 + 1] = scores[firsts, gold[firsts]] + 1
    return family


def _each(call: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> list[Any]:
    return [call(*each) for each in arguments]


def single_calls(families: dict[str, Family]) -> list[tuple[str, str, Any, Any]]:
    """Pairs of loops over the same arguments: their names, and then the loops."""
    engine = Engine(threads=1)
    tiny = [(np.random.default_rng(0).dirichlet(np.ones(3), 3),)] * 1000
    labels = partial(_each, lambda priors: engine.label(priors).labels, tiny)
    pairs = [("`label` on 3 by 3", "`numpy.argmax`", labels, partial(_each, np.argmax, tiny))]
    top_k, label = partial(engine.top_k, k=10, logits=True), partial(engine.label, logits=True)
    for family in families.values():
        own = family.own_clues() or [None] * len(family.scores)
        boards = [(s, family.clues + clue) for s, clue in zip(family.scores, own, strict=True)]
        loops = partial(_each, top_k, boards), partial(_each, label, boards)
        pairs.append((f"`top_k(k=10)` on `{family.name}`", "`label`", *loops))
    return pairs


def calls(families: dict[str, Family]) -> None:
    rows = []
    for name, peer, *loops in single_calls(families):
        own, its = (1e6 * taken / len(loops[0].args[1]) for taken in in_turns(loops, 0.3))
        rows.append([name, short(own), peer, short(its), f"{own / its:.1f}"])
    print_table(["Call", "µs", "Beside", "µs", "Ratio"], rows)
