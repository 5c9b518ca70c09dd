"""python -m benchmarks.review DATA_FOLDER [--parts thresholds audit cores] [--models FOLDER]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.decoding.timing import print_table

from . import audit, cores, thresholds

PARTS = ("thresholds", "audit", "cores")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--models", type=Path, help="a folder that keeps models between runs")
    parser.add_argument("--corpus", default="snips", help="the one to audit")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of the planted mistakes")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = given.models or Path(scratch)
        models.mkdir(exist_ok=True)
        if "thresholds" in given.parts:
            print_table(thresholds.HEADERS, list(thresholds.rows(given.data, models)))
        if "audit" in given.parts:
            print_table(audit.HEADERS, list(audit.rows(given.data, given.corpus, given.seeds)))
        if "cores" in given.parts:
            print_table(cores.HEADERS, list(cores.rows(given.data, models, Path(scratch))))
