"""Prints the decoder's tables of docs/speed.md as Markdown, and draws its plots."""

import argparse
from collections.abc import Callable
from pathlib import Path

from . import builds, frustrated, long_documents, made, paper_search, ratios, scaling

PARTS = ("peers", "tangled", "threads", "length", "same_word", "calls", "paper", "ablation")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.decoding", description=__doc__)
    parser.add_argument("boards", type=Path, nargs="?", help="a folder of .npz; else made boards")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--families", nargs="+", metavar="NAME", help="for peers, threads and calls"
    )
    parser.add_argument("--plots", type=Path, default=Path("build/plots"), metavar="FOLDER")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="FOLDER",
        help="in place of the parts, time this build against the one installed in FOLDER",
    )
    options = parser.parse_args()
    families = made.families(options.boards)
    if options.against is not None:
        builds.report(options.boards, options.against)
        return
    if unknown := set(options.families or ()) - set(families):
        parser.error(f"no family is named {min(unknown)}; choose from {', '.join(families)}")
    chosen = {name: families[name] for name in options.families or families}

    parts: dict[str, list[Callable[[], None]]] = {
        "peers": [lambda: ratios.report(chosen)],
        "tangled": [lambda: frustrated.report(families["tangled"], options.plots)],
        "threads": [lambda: scaling.threads(chosen)],
        "length": [scaling.length],
        "same_word": [long_documents.growth, long_documents.time_limit],
        "calls": [lambda: scaling.calls(chosen)],
        "paper": [
            lambda: paper_search.equal_quality(families["chain"]),
            lambda: paper_search.against_python(families["chain"]),
        ],
        "ablation": [lambda: paper_search.ablation(options.plots)],
    }
    for name in options.parts:
        print(f"## {name}\n", flush=True)
        for table in parts[name]:
            table()


if __name__ == "__main__":
    main()
