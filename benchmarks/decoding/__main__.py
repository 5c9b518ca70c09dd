"""Prints the tables of docs/speed.md as Markdown, and draws its plots."""

import argparse
from collections.abc import Callable
from pathlib import Path

from . import boards, frustrated, paper_search, ratios, scaling

PARTS = ("peers", "tangled", "threads", "length", "calls", "paper", "ablation")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.decoding", description=__doc__)
    parser.add_argument("boards", type=Path, nargs="?", help="a folder of .npz; else made boards")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plots", type=Path, default=Path("build/plots"), metavar="FOLDER")
    options = parser.parse_args()
    families = boards.families(options.boards)

    def family(name: str) -> boards.Family:
        return families.get(name) or boards.families(None)[name]

    parts: dict[str, Callable[[], None]] = {
        "peers": lambda: ratios.report(families),
        "tangled": lambda: frustrated.report(family("tangled"), options.plots),
        "threads": lambda: scaling.threads(families),
        "length": scaling.length,
        "calls": lambda: scaling.calls(families),
        "paper": lambda: paper_search.against_vanilla_and_python(family("chain")),
        "ablation": lambda: paper_search.ablation(options.plots),
    }
    for name in options.parts:
        print(f"## {name}\n", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
