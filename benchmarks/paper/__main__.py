"""python -m benchmarks.paper DATA_FOLDER; docs/accuracy.md says what the folder holds."""

import argparse
from pathlib import Path

import torch

from . import costs
from .cache import Cache
from .curves import Curves
from .data import TASKS
from .tables import Tables

PARTS = ("training", "no-encoder", "tables", "figure")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("data", type=Path, help="holds recipes, chunking, abstracts and reviews")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/paper"),
        help="finished runs are kept here and never repeated; delete timings/ in it to time anew",
    )
    parser.add_argument("--plot", type=Path, help="where Figure 6 goes; by default, in the cache")
    parser.add_argument("--export-boards", type=Path, metavar="FOLDER", help="pickle test boards")
    options = parser.parse_args()
    if options.seeds < 1 or not options.data.is_dir():
        parser.error("give a folder of corpora, and at least one seed")

    torch.set_num_threads(1)  # Results must not depend on the number of cores.
    data, cache = options.data, Cache(options.cache)
    # A child's peak memory starts from its parent's, so this goes before anything large is loaded.
    if "training" in options.parts:
        print(costs.with_bert(data, cache), flush=True)
    if "no-encoder" in options.parts:
        print(costs.without_encoder(data, cache), flush=True)
    if "tables" in options.parts:
        print(Tables(data, cache, options.seeds, options.tasks), flush=True)
    curves = Curves(data, cache, options.tasks)
    if "figure" in options.parts:
        print(curves, flush=True)
        curves.plot(options.plot or cache.folder / "figure6.png")
    if options.export_boards:
        curves.export(options.export_boards)


if __name__ == "__main__":
    main()
