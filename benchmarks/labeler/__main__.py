"""python -m benchmarks.labeler DATA_FOLDER [--corpora ...] [--parts ...]

Times are on one thread. Rivals take turns, and each one's least counts. Every turn uses a model
that has just been loaded and has labeled one text. Ours remembers the words that it meets, so for
one text a call, as in a service, it has first labeled the training set.
"""

import argparse
import tempfile
from pathlib import Path

from ..decoding.timing import print_table
from .calls import PARTS, Setting

CORPORA = ("addresses", "snips", "chunking")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--models", type=Path, help="a folder that keeps models between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = options.models or Path(scratch)
        settings = [Setting(options.data / name, models / name) for name in options.corpora]
        rows = [[PARTS[part].__doc__, *map(PARTS[part], settings)] for part in options.parts]
    print_table(["Work, and the peer", *options.corpora], rows)


if __name__ == "__main__":
    main()
