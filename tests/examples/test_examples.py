"""Each script in examples/ runs, and shows what it says that it shows."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tiny_models import tiny_encoder

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def output(request, capsys):
    """What the example that the test is named for prints."""
    script = EXAMPLES / f"{request.node.name.removeprefix('test_')}.py"
    runpy.run_path(str(script), run_name="__main__")
    return capsys.readouterr().out


def test_every_example_has_a_test():
    assert [
        path.name for path in EXAMPLES.glob("*.py") if f"test_{path.stem}" not in globals()
    ] == []


@pytest.mark.hub
def test_rules_on_a_model(output):
    alone, ruled = output.split("With the rules")
    assert re.findall(r"(\w+) +(?:Florence|Harrison) +\d", alone) == ["LOC", "PER"]
    assert re.findall(r"(\w+) +(?:Florence|Harrison) +\d", ruled) == ["PER", "ORG"]


def test_citation_parser(output):
    parses = [re.findall(r"^  (\w+)", part, re.MULTILINE) for part in output.split("True)")[1:]]
    assert parses[2].count("title") == 2, "adjacent clues alone cut a title in two"
    assert parses[1] == parses[3] == ["author", "year", "title", "venue", "pages"]


def test_corrections_as_pins(output):
    before, _question, after = output.splitlines()
    assert (before.count("Virginia/B-LOC"), after.count("Virginia/B-PER")) == (2, 2)


@pytest.mark.slow
def test_datasets_map():
    # A process of its own, since workers forked from pytest would inherit torch's threads.
    command = [sys.executable, EXAMPLES / "datasets_map.py"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert shown.endswith("400 recipes labeled; the same as in one process: True\n")


@pytest.mark.slow
def test_fine_tune_with_crf(tmp_path, capsys):
    main = runpy.run_path(str(EXAMPLES / "fine_tune_with_crf.py"))["main"]
    main(tiny_encoder(tmp_path), learning_rate=0.01)
    shown = capsys.readouterr().out
    assert "from/O Oslo/B-from to/O New/B-to York/I-to" in shown
    assert "to/O Lima/B-to from/O San/B-from Jose/I-from" in shown
    assert "{'from': ['Oslo'], 'to': ['New York']}" in shown


def test_decode_a_span_model(output):
    shown = dict(line.split(": ") for line in output.splitlines())
    assert (
        shown["Flat"] == shown["Ragged"] == "Ada Lind/PER, New York/LOC, Times Square/LOC, Oslo/LOC"
    )
    assert "New York/LOC, New York Times/ORG" in shown["Nested"]
    assert shown["One place"].count("/LOC") == 1


def test_check_a_card_number(output):
    assert "Alone: 4111 1111 1111 1111 2027\n" in output
    assert "Checked: 4111 1111 1111 1111\n" in output
    assert "{'ITEM': ['3', '4'], 'TOTAL': ['7']}" in output
