import json
import sys

import pytest


@pytest.mark.slow
def test_bench_prints_json_and_draws(gugo, model, files, tmp_path):
    options = ["--seconds", 1, "--json", "--plot", tmp_path / "plot.svg"]
    found = json.loads(gugo("bench", model, files / "test.conll", *options).stdout)
    assert found["metric"] == "span_f1" and len(found["searches"]) == 9
    assert found["searches"]["default"]["runs"][0]["f1"] == 1
    assert "paper, right to left" in (tmp_path / "plot.svg").read_text()


def test_with_no_time_for_vanilla_the_exact_searches_still_report(gugo, model, files):
    result = gugo("bench", model, files / "test.conll", "--seconds", 1e-6)
    race, best = (line.split() for line in result.stdout.splitlines() if "default" in line)
    assert race[1:] == ["-"] * 4 and best[-1] == "100.00"
    assert "raise --seconds" in result.notes[0]


def test_a_plot_names_its_extra(refused, model, files, monkeypatch):
    monkeypatch.delitem(sys.modules, "gugo_engine.display.plot", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "gugo_engine[plot]" in refused("bench", model, files / "test.conll", "--plot", "a.png")
