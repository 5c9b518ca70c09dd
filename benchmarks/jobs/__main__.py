"""python -m benchmarks.jobs DATA_FOLDER [--against SITE_FOLDER]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil

from gugo_engine import cli

from ..decoding.timing import in_turns, print_table, short

TRAINING_SENTENCES = 1000
COPIES = 60  # Of the test file: three million words, beside which a worker's start is small.


def gugo(*arguments: object, site: Path | None = None, text: str = "") -> None:
    """In a new process, with the package that is installed in `site`, or else this one."""
    environment = os.environ | ({"PYTHONPATH": str(site)} if site else {})
    command = [sys.executable, "-m", "gugo_engine", *map(str, arguments)]
    subprocess.run(command, input=text, text=True, env=environment, check=True, capture_output=True)


def one_line(models: dict[Path | None, Path]) -> None:
    line = "He reckons the deficit will narrow in September ."
    calls = [partial(gugo, "label", m, "-", site=site, text=line) for site, m in models.items()]
    times = in_turns(calls, patience=8)
    rows = [
        ["this one" if site is None else "the other", short(seconds), short(seconds / times[0])]
        for site, seconds in zip(models, times, strict=True)
    ]
    print_table(["Build", "Seconds to label one line", "Its time / this build's"], rows)


def on_dask(model: Path, path: Path, out: Path) -> None:
    """The scheduler runs in this process, and so counts as the client's."""
    from gugo_engine.jobs.cluster import distributed, local_cluster

    def timed(*options: str) -> tuple[float, float]:
        workers = psutil.Process().children(recursive=True)

        def spent() -> float:
            return sum(sum(worker.cpu_times()[:2]) for worker in workers)

        wall, own, theirs = time.perf_counter(), time.process_time(), spent()
        try:
            cli.main(["label", str(model), str(path), "--out", str(out), *options])
        except SystemExit as end:
            assert not end.code
        own, theirs = time.process_time() - own, spent() - theirs
        return time.perf_counter() - wall, own / (own + theirs)

    alone, expected = timed("--workers", "1")[0], out.read_bytes()
    rows = [["none", short(alone), "1.00", "100%"]]
    for count in (1, 2):
        with local_cluster(count) as cluster, distributed.Client(cluster) as client:
            client.wait_for_workers(count)
            seconds, share = timed("--scheduler", cluster.scheduler_address)
        assert out.read_bytes() == expected
        rows.append([str(count), short(seconds), short(alone / seconds), f"{share:.0%}"])
    print_table(["Workers", "Seconds", "Speed-up", "The client's share of processor time"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds chunking/{train,test}.txt")
    parser.add_argument("--against", type=Path, help="a folder where another build is installed")
    arguments = parser.parse_args()
    train, test = (
        (arguments.data / "chunking" / f"{n}.txt").read_text() for n in ("train", "test")
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sample = "\n\n".join(train.split("\n\n")[:TRAINING_SENTENCES])
        sites = dict.fromkeys([None, arguments.against])
        models = {site: folder / f"model-{number}" for number, site in enumerate(sites)}
        for site, model in models.items():
            gugo("train", "-", "--out", model, "--encoder=none", site=site, text=sample)
        one_line(models)
        (folder / "large.conll").write_text((test.strip() + "\n\n") * COPIES)
        on_dask(models[None], folder / "large.conll", folder / "out.jsonl")


if __name__ == "__main__":
    main()
