import json
import random
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gugo_engine.cli.commands import gugo as app

NAMES = {"PER": ["Ann", "Bo", "Cy Lee", "Zoë"], "LOC": ["Oslo", "San Remo", "Lima"]}
FORMS = ["PER lives in LOC .", "we met PER today .", "LOC is far from LOC .", "PER likes PER ."]


def sentences(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        rows = []
        for slot in rng.choice(FORMS).split():
            words = rng.choice(NAMES[slot]).split() if slot in NAMES else []
            rows += [(word, f"{'I' if i else 'B'}-{slot}") for i, word in enumerate(words)]
            rows += [] if words else [(slot, "O")]
        yield rows


def invoke(*arguments, status=0, input=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    result.rows = lambda: [json.loads(line) for line in result.stdout.splitlines()]
    result.notes = [line for line in result.stderr.splitlines() if line.startswith("gugo: note: ")]
    return result


@pytest.fixture(scope="session")
def gugo():
    """Run a command in this process, and check its exit status."""
    return invoke


@pytest.fixture(scope="session")
def refused():
    """Run a command that must fail with one line, and give that line."""

    def run(*arguments):
        lines = invoke(*arguments, status=1).stderr.splitlines()
        assert [line.startswith("gugo: error: ") for line in lines].count(True) == 1
        return lines[-1]

    return run


@pytest.fixture
def start():
    """Start a command as a process of its own, which does not outlive the test."""
    processes = []

    def run(*arguments, **options):
        command = [sys.executable, "-m", "gugo_engine", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, **pipes | options))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, count in (("train", 120), ("test", 40)):
        blocks = ["".join(f"{w} {y}\n" for w, y in rows) for rows in sentences(count, name)]
        marked = ["-DOCSTART- O\n\n" * (i % 4 == 0) + block for i, block in enumerate(blocks)]
        (folder / f"{name}.conll").write_text("\n".join(marked), encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def model(files):
    invoke("train", files / "train.conll", "--out", files / "model", "--encoder", "none")
    return files / "model"
