"""python -m benchmarks.vectors DATA_FOLDER [--corpora ...]

Each model is `Labeler().fit` on train, with dev as its `dev`, in a process of its own, and is
scored on test. Times are processor seconds.
"""

import argparse
import multiprocessing
from pathlib import Path

from ..decoding.timing import print_table
from .runs import CASES, run

CORPORA = ("snips", "anystyle", "ncbi_disease", "bc5cdr")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    options = parser.parse_args()
    scores, costs = [], []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in options.corpora:
            bare, own = (pool.apply(run, (options.data / name, e)) for e in (None, "vectors"))
            scores.append([name, *(f"{f1:.1f}" for f1 in (bare.f1[0], *own.f1))])
            pairs = zip(own[1:], bare[1:], strict=True)
            costs.append([name, *(f"{a:.3g} / {b:.3g} = {a / b:.2f}" for a, b in pairs)])
    print_table(["Span F1", "No encoder", *(f"Default, {case}" for case in CASES)], scores)
    print_table(["Default / none", "fit, s", "predict, s", "Peak MB of fit", "Model MB"], costs)


if __name__ == "__main__":
    main()
