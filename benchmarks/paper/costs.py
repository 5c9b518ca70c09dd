"""What training costs: with no encoder against CRFsuite, and with BERT from a cold start."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from gugo_engine import Labeler

from . import crfsuite
from .baselines import Baselines
from .cache import Cache, timed
from .data import BERT, quality, read
from .tables import markdown


def without_encoder(data: Path, cache: Cache) -> str:
    """All of CoNLL-2000. CRFsuite runs at its default c2, and at the best on the sample's dev."""
    train, test = (read(data / "chunking" / f"{name}.txt") for name in ("train", "test"))

    def ours() -> crfsuite.Run:
        labeler, seconds = timed(lambda: Labeler(encoder=None).fit(*train))
        return crfsuite.Run(labeler.predict(test.fragments), seconds)

    runs = {"`Labeler(encoder=None)`": cache.get("timings/conll-labeler", ours)}
    for penalty in dict.fromkeys([Baselines(data, cache).penalty("chunking"), 1.0]):
        run = partial(crfsuite.run, train, test, "word", penalty)
        runs[f"CRFsuite, c2 = {penalty}"] = cache.get(f"timings/conll-crfsuite-{penalty}", run)
    rows = [
        [name, f"{100 * quality(test.labels, run.labels):.2f}", f"{run.seconds:.0f}"]
        for name, run in runs.items()
    ]
    table = markdown(["System", "Span F1", "Training, processor seconds"], rows)
    return f"## No encoder, all of CoNLL-2000\n\n{table}"


def with_bert(data: Path, cache: Cache) -> str:
    """`gugo train` on the recipes in a process of its own, with no cached vectors. POSIX only."""

    def measure() -> tuple[float, float, float]:
        train, dev = (data / "recipes" / f"{name}.jsonl" for name in ("train", "dev"))
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "gugo_engine", "train", train, "--dev", dev]
            command += ["--encoder", BERT]
            start = time.perf_counter()
            child = subprocess.Popen([*command, "--out", folder], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode:
                raise subprocess.CalledProcessError(child.returncode, command)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9

    wall, processor, memory = cache.get("timings/recipes-training", measure)
    header = ["Wall seconds", "Processor seconds", "Peak memory, GB"]
    table = markdown(header, [[f"{wall:.0f}", f"{processor:.0f}", f"{memory:.1f}"]])
    return f"## `gugo train` on the recipes, with BERT-base\n\n{table}"
