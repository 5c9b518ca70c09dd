import re
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_demo_plays_overturns_and_trains_without_torch(tmp_path):
    command = [sys.executable, "-X", "utf8", "-X", "importtime", "-m", "gugo_engine", "demo"]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "transformers", "huggingface_hub"}
    moves = re.findall(r"^ +(\d) +(\d) ", shown.stdout, re.MULTILINE)
    assert [move for move, _ in moves] == list("12345")
    assert [square for _, square in moves] != list("12345"), "the moves jump"
    assert re.search(r"brown sugar, +INGREDIENT +0\.38 +overturns ACTION", shown.stdout)
    assert "model-labelled" in shown.stdout
    right, total = map(int, re.search(r"(\d+) of (\d+) clauses", shown.stdout).groups())
    assert right >= 0.85 * total
    assert re.search(r"Viterbi +\w+: .*\n +The search +\w+: (.*\n)+ +`.* costs \d", shown.stdout)
    counts = re.search(r"Viterbi gets (\d+) wholly right, and the search (\d+)", shown.stdout)
    assert int(counts[2]) >= int(counts[1]) + 5
    assert list(tmp_path.iterdir()) == []
