"""How the cost grows with threads and length, and what single calls cost."""

from functools import partial
from typing import Any

import numpy as np

from gugo_engine import Engine

from .boards import Family, documents
from .memory import peak_megabytes
from .peers import gugo
from .timing import fastest, fastest_call, print_table, short


def threads(families: dict[str, Family]) -> None:
    row = []
    for family in families.values():
        # Ten copies, so that the fastest families are not all start-up.
        many = family.subset(list(range(len(family.scores))) * 10)
        one, two = (fastest(partial(gugo.solve, many, threads=count))[0] for count in (1, 2))
        row.append(f"{one / two:.2f}")
    print_table([f"`{name}`" for name in families], [row])


def length() -> None:
    engine = Engine(threads=1)
    rows = []
    for margin in (20, 6):
        costs = []
        for fragments in (10_000, 100_000):
            family = documents(np.random.default_rng(0), [fragments], margin)
            assert family.gold is not None and family.links is not None
            if margin == 20:
                _mislead(family)
            seconds, (result,) = fastest_call(partial(family.label, engine))
            costs.append((seconds, peak_megabytes(family, engine)))
            rows.append(
                [
                    "planted" if margin == 20 else "noisy",
                    f"{fragments:,}",
                    f"{len(family.links[0]):,}",
                    f"{short(1e3 * seconds)} ({seconds / costs[0][0]:.1f}×)",
                    f"{short(costs[-1][1])} ({costs[-1][1] / costs[0][1]:.1f}×)",
                    "yes" if result.optimal else "no",
                    f"{np.mean(result.labels == family.gold[0]):.2%}",
                ]
            )
    print_table(["Board", "Fragments", "Links", "ms", "MB", "Proved", "Planted labels"], rows)


def _mislead(family: Family) -> None:
    """Makes one-word first mentions favour a wrong type by less than their links can overturn."""
    assert family.gold is not None and family.links is not None
    scores, gold, links = family.scores[0], family.gold[0], family.links[0]
    firsts = np.setdiff1d(links[:, 0], links[:, 1])
    firsts = firsts[gold[firsts + 1] == 0]
    scores[firsts, (gold[firsts] + 1) % 8 + 1] = scores[firsts, gold[firsts]] + 1


def _repeat(call: Any, arguments: list[tuple[Any, ...]], **options: Any) -> float:
    """Microseconds a call."""
    seconds, _ = fastest_call(lambda: [call(*each, **options) for each in arguments])
    return 1e6 * seconds / len(arguments)


def calls(families: dict[str, Family]) -> None:
    engine = Engine(threads=1)
    tiny = [(np.random.default_rng(0).dirichlet(np.ones(3), 3),)] * 1000
    pairs = [
        (
            "`label` on 3 by 3",
            _repeat(lambda priors: engine.label(priors).labels, tiny),
            "`numpy.argmax`",
            _repeat(lambda priors: np.argmax(priors, axis=1), tiny),
        )
    ]
    for family in families.values():
        own = family.own_clues() or [None] * len(family.scores)
        boards = [(s, family.clues + clue) for s, clue in zip(family.scores, own, strict=True)]
        best = _repeat(engine.top_k, boards, k=10, logits=True)
        one = _repeat(engine.label, boards, logits=True)
        pairs.append((f"`top_k(k=10)` on `{family.name}`", best, "`label`", one))
    rows = [
        [name, short(own), peer, short(its), f"{own / its:.1f}"] for name, own, peer, its in pairs
    ]
    print_table(["Call", "µs", "Beside", "µs", "Ratio"], rows)
