"""python -m benchmarks.long_range DATA_FOLDER; docs/accuracy.md says what the folder holds."""

import argparse
from pathlib import Path

import torch

from ..paper.cache import Cache
from ..paper.data import MINILM
from . import training, tuning

PARTS = ("accuracy", "costs", "encoder", "tuning", "retuning")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.long_range", description=__doc__)
    parser.add_argument("data", type=Path, help="holds a folder for each corpus")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--corpora", nargs="*", help="by default, those of docs/accuracy.md")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/long_range"),
        help="finished runs are kept here and never repeated, but for those of costs",
    )
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error("give a folder of corpora")

    torch.set_num_threads(1)  # Results must not depend on the number of cores.
    data, cache, corpora = options.data, Cache(options.cache), options.corpora
    if "accuracy" in options.parts:
        print(training.accuracy(data, corpora or training.CORPORA, None, cache), flush=True)
    if "costs" in options.parts:
        print(training.costs(data, corpora or training.CORPORA), flush=True)
    if "encoder" in options.parts:
        print(training.accuracy(data, corpora or training.ENCODED, MINILM, cache), flush=True)
    if "tuning" in options.parts:
        print(tuning.table(data / "web_ner", cache), flush=True)
    if "retuning" in options.parts:
        print(tuning.trained_table(data, corpora or training.CORPORA), flush=True)


if __name__ == "__main__":
    main()
