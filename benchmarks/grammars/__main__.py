"""Prints the tables on grammars of docs/speed.md, as Markdown. Times are processor times."""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gugo_engine import Clues, Engine, Grammar, score

from ..decoding.timing import print_table, short
from .citations import PATTERN, Citations, load
from .length import LongBoard

PARTS = ("chain", "openfst", "length")


def in_turns(calls: Sequence[Callable[[], Any]], rounds: int) -> list[float]:
    def timed(call: Callable[[], Any]) -> float:
        started = time.process_time()
        call()
        return time.process_time() - started

    times = [[timed(call) for call in calls] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def decode(citations: Citations, clues: Clues) -> list[Any]:
    return Engine(threads=1).label_batch(citations.scores, clues, logits=True)


def marginals(citations: Citations, clues: Clues) -> list[Any]:
    return Engine(threads=1).marginals_batch(citations.scores, clues, logits=True)


def against_the_chain(citations: Citations) -> None:
    chain = citations.chain()
    grammar = chain + Grammar(PATTERN)
    rules = chain + citations.twenty_rules().clues(["any"], citations.labels)
    plain = np.array([result.score for result in decode(citations, chain)])
    rows = []
    for name, clues, call in [
        ("Grammar of 17 fields, decoding", grammar, decode),
        ("Grammar of 17 fields, marginals", grammar, marginals),
        ("20 before and excludes rules, decoding", rules, decode),
    ]:
        alone, ruled = in_turns([partial(call, citations, each) for each in (chain, clues)], 9)
        changed = plain > [result.score + 1e-6 for result in decode(citations, clues)]
        exact = [r.optimal if call is decode else r.exact for r in call(citations, clues)]
        times = [short(1e6 * seconds / len(plain)) for seconds in (alone, ruled)]
        rows.append(
            [name, *times, short(ruled / alone), f"{changed.mean():.0%}", f"{np.mean(exact):.1%}"]
        )
    header = [
        "Clues",
        "Chain, µs a board",
        "With them",
        "Ratio",
        "Boards changed",
        "Proved or exact",
    ]
    print_table(header, rows)


def against_openfst(citations: Citations) -> None:
    from .openfst import OpenFst

    peer, clues = OpenFst(citations), citations.chain() + Grammar(PATTERN)
    ours, theirs = in_turns([partial(decode, citations, clues), peer.solve], 3)
    results = zip(citations.scores, decode(citations, clues), peer.solve(), strict=True)
    # OpenFst's weights are 32-bit, so its path is scored again.
    same = [
        abs(result.score - score(scores, clues, peer.labels_of(path), logits=True)) < 1e-3
        for scores, result, path in results
    ]
    times = [short(1e6 * seconds / len(same)) for seconds in (ours, theirs)]
    header = ["Engine, µs a board", "OpenFst", "Its time / the engine's", "Same score"]
    print_table(header, [[*times, short(theirs / ours), f"{np.mean(same):.1%}"]])


def length(citations: Citations) -> None:
    lengths = (10_000, 100_000)
    boards = [LongBoard(citations, count) for count in lengths]
    proved = ["yes" if board.label().optimal else "no" for board in boards]
    times = [1e3 * seconds for seconds in in_turns([board.label for board in boards], 5)]
    memory = [board.peak_megabytes() for board in boards]
    rows = [
        [f"{count:,}", short(times[i]), short(memory[i]), proved[i]]
        for i, count in enumerate(lengths)
    ]
    ratios = ["Ratio", short(times[1] / times[0]), short(memory[1] / memory[0]), ""]
    print_table(["Fragments", "ms", "MB", "Proved"], [*rows, ratios])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grammars", description=__doc__)
    parser.add_argument("anystyle", type=Path, help="a folder with train.jsonl and test.jsonl")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cache", type=Path, default=Path("build/citation_boards.pickle"))
    options = parser.parse_args()
    citations = load(options.anystyle, options.cache)
    for name, part in zip(PARTS, (against_the_chain, against_openfst, length), strict=True):
        if name in options.parts:
            print(f"## {name}\n", flush=True)
            part(citations)


if __name__ == "__main__":
    main()
