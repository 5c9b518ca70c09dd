"""A made-up task in which a later word decides a tag, learned from scratch by search alone.

python -m benchmarks.mm_tag.later_word [--network paper]
"""

import argparse

import numpy as np

from gugo_engine.mm_tag import MMTag
from tests.mm_tag.made_up import later_word_task

SIMULATIONS = (1, 4, 16, 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", default="default", choices=["default", "paper"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    fragments, gold = later_word_task(1000, seed=10**6)
    solved = np.zeros((options.seeds, len(SIMULATIONS)))
    for seed in range(options.seeds):
        tagger = MMTag(
            None, seed=seed, network=options.network, hidden=32, simulations=64, warm_start=False
        )
        tagger.fit(*later_word_task(1000, seed))
        for column, simulations in enumerate(SIMULATIONS):
            found = tagger.predict(fragments, simulations=simulations)
            solved[seed, column] = 100 * np.mean(list(map(list.__eq__, found, gold)))
    print("| K | Sentences wholly right, % | Worst seed |\n| --- | --- | --- |")
    for simulations, shares in zip(SIMULATIONS, solved.T, strict=True):
        print(f"| {simulations} | {shares.mean():.1f} | {shares.min():.1f} |")


if __name__ == "__main__":
    main()
