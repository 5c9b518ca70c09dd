"""The batched search against the plain Python one, which calls the same network leaf by leaf.

python -m benchmarks.mm_tag.speed DATA_FOLDER MODEL_FOLDER

Both get the word states ready made. The plain search is timed on every `--stride`th sentence.
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.mm_tag.chunking import network_evaluator
from benchmarks.paper.data import standard_split
from gugo_engine.clues import Scheme
from gugo_engine.guided import Evaluator, Leaves
from gugo_engine.mm_tag import MMTag
from tests.mm_tag.plain_search import legal_moves, plain_search

SLOTS = 1 << 19


def leaf_by_leaf(evaluator: Evaluator, sequence: int) -> Any:
    slots = itertools.count()

    def step(state: tuple[int, int] | None, label: int | None) -> tuple[Any, list[float], float]:
        (parent, position), slot = state or (-1, -1), next(slots)
        leaf = np.array(
            [[sequence], [position + 1], [-1 if state is None else label], [slot], [parent]]
        )
        policy, value = evaluator(Leaves(*leaf, SLOTS))
        return (slot, position + 1), policy[0].tolist(), float(value[0])

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path, help="from benchmarks.mm_tag.chunking --save")
    parser.add_argument("--stride", type=int, default=50)
    options = parser.parse_args()
    torch.set_num_threads(1)
    tagger = MMTag.load(options.model, device="cpu")
    fragments = standard_split(options.data, "chunking").test.fragments
    evaluator, lengths = network_evaluator(tagger, fragments), list(map(len, fragments))
    count, sample = len(tagger.classes_), range(0, len(lengths), options.stride)
    tables = Scheme("iob2").tables(tagger.classes_)
    moves = legal_moves(count, dict(zip(("transition", "start", "end"), tables, strict=True)))
    print("| K | Plain search | Plain, words/s | Batched, words/s | Ratio | Same visit counts |")
    print("| --- | --- | --- | --- | --- | --- |")
    for simulations, reuse in itertools.product((32, 600), (False, True)):
        start = time.process_time()
        games = tagger._fitted_search(simulations).play(evaluator, lengths)
        batched = sum(lengths) / (time.process_time() - start)
        start = time.process_time()
        found = [
            plain_search(
                leaf_by_leaf(evaluator, i), lengths[i], count, moves, simulations, 1, reuse
            )
            for i in sample
        ]
        plain = sum(lengths[i] for i in sample) / (time.process_time() - start)
        same = sum(games[i].visits.tolist() == v for i, (_, v) in zip(sample, found, strict=True))
        print(
            f"| {simulations} | {'keeps the subtree' if reuse else 'a fresh tree a word'} "
            f"| {plain:,.0f} | {batched:,.0f} | {batched / plain:,.0f} | {same} of {len(sample)} |"
        )


if __name__ == "__main__":
    main()
