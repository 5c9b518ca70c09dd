"""python -m benchmarks.encoders DATA_FOLDER; docs/accuracy.md says what the folder holds."""

import argparse
from pathlib import Path

import torch

from ..paper.cache import Cache
from .choices import CORPORA, SYSTEMS, Comparison, tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.encoders", description=__doc__)
    parser.add_argument("data", type=Path, help="holds a folder for each corpus")
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--rounds", type=int, default=3, help="how often labeling is timed")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/encoders"),
        help="trained models are kept here; delete CORPUS/SYSTEM in it to train that one anew",
    )
    options = parser.parse_args()
    if options.rounds < 1 or not options.data.is_dir():
        parser.error("give a folder of corpora, and at least one round")

    torch.set_num_threads(1)
    cache = Cache(options.cache)
    found = [Comparison(options.data / name, options.systems, cache) for name in options.corpora]
    print(tables(found, options.rounds))


if __name__ == "__main__":
    main()
