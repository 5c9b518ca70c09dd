"""`gugo explain` and `gugo demo`."""

import re

import pytest

PLACE = "[[text]]\nname = 'Ann is a town'\nwords = ['Ann']\nlabel = 'LOC'\nweight = 50\n"


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("Bo lives in Oslo.\nAnn lives in [red]Lima[/red].\n")
    return tmp_path / "text.txt"


def test_the_table_has_the_labels_that_label_gives(gugo, model, files):
    shown = gugo("explain", model, files / "test.conll", "--limit", 0).stdout
    rows = re.findall(r"^ +\d+ +\d+ +(\S+) +(\S+) +0\.\d\d", shown, re.MULTILINE)
    labeled = gugo("label", model, files / "test.conll").rows()
    assert rows == [p for row in labeled for p in zip(row["fragments"], row["labels"], strict=True)]


def test_sequences_keep_their_numbers_across_parts(gugo, model, files, monkeypatch):
    monkeypatch.setattr("gugo_engine.jobs.evaluation._EXPLAINED_AT_ONCE", 7)
    shown = gugo("explain", model, files / "test.conll", "--clues", 0).stdout
    assert re.findall(r"Sequence (\d+):", shown) == [str(number) for number in range(1, 41)]


def test_rules_are_named_and_documents_are_one_board(gugo, model, files, tmp_path):
    (tmp_path / "rules.toml").write_text(PLACE + "[[same_word]]\nweight = 1\n")
    shown = gugo("explain", model, files / "test.conll", "--rules", tmp_path / "rules.toml").stdout
    assert "+50.00 rule: Ann is a town" in shown
    assert "Sequences 5 to 8:" in shown


def test_a_limit_that_cuts_says_so(gugo, model, text):
    cut, whole = (gugo("explain", model, text, "--limit", limit) for limit in (1, 2))
    assert (cut.stdout.count("Sequence"), whole.stdout.count("Sequence")) == (1, 2)
    assert "--limit 0 shows all" in cut.stderr
    assert whole.notes == []


def test_nothing_overturned_is_said(gugo, model, text):
    result = gugo("explain", model, text, "--overturned")
    assert (result.stdout, result.notes) == ("", ["gugo: note: the search overturned nothing"])


def test_the_page_is_written(gugo, model, text, tmp_path):
    gugo("explain", model, text, "--html", tmp_path / "page.html", "--search", "paper")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.startswith("<!doctype html>")
    assert page.count('<section class="game">') == 2


def test_a_page_named_dash_goes_to_standard_output(gugo, model, text, monkeypatch):
    monkeypatch.chdir(text.parent)
    assert gugo("explain", model, text, "--html", "-").stdout.startswith("<!doctype html>")
    assert list(text.parent.iterdir()) == [text]


def test_a_failure_leaves_the_old_page_and_the_input(refused, model, text, tmp_path):
    (tmp_path / "page.html").write_text("old")
    arguments = ("explain", model, text, "--html")
    assert "no moves" in refused(*arguments, tmp_path / "page.html", "--search", "argmax")
    assert "would replace the input" in refused(*arguments, text)
    assert (tmp_path / "page.html").read_text() == "old"
    assert text.read_text().startswith("Bo lives")
