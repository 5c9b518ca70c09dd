"""The pages' controls, used in a real browser under each page's own security policy."""

import base64
import hashlib
import html
import json
import re
import shutil
import subprocess

import pytest

from gugo_engine import Pattern
from gugo_engine.display.audit import Finding, audit_page
from gugo_engine.display.page import explanation_page
from table_tagger import TableTagger

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
PRESS = """
const seen = ["start", "back", "next", "overturned", "end", "next"].map((name) => {
  document.querySelector(`[data-go=${name}]`).click();
  return [
    document.querySelectorAll(".square:not(.empty)").length,
    document.querySelector(".current .text")?.textContent ?? null,
    document.querySelectorAll("svg path").length,
    [...document.querySelectorAll(".account")].findIndex((account) => !account.hidden),
  ];
});
document.title = JSON.stringify(seen);
"""
FILTER = """
const seen = ["", "loc", "PER ada", "img", "met"].map((words) => {
  filter.value = words;
  filter.dispatchEvent(new Event("input"));
  return findings.filter((finding) => finding.offsetHeight > 0).length;
});
const marks = [...findings[1].querySelectorAll("mark")].map((mark) => mark.innerText);
const count = document.querySelector("output").innerText;
document.title = JSON.stringify([seen, marks, count, document.images.length]);
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(BROWSER is None, reason="needs Chromium")]


def title_after(script, page, folder):
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = page.replace("script-src", f"script-src 'sha256-{digest}'")
    path = folder / "page.html"
    path.write_text(page.replace("</body>", f"<script>{script}</script></body>"), encoding="utf-8")
    # Chromium's sandbox does not start as root, which is how containers run tests.
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [BROWSER, *flags, f"--user-data-dir={folder / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))


@pytest.mark.slow
def test_the_page_steps_through_the_moves(tmp_path):
    table = {"doubtful": [0.45, 0.55], "sure": [0.999, 0.001], "likely": [0.1, 0.9]}
    tagger = TableTagger(["A", "B"], table, [Pattern(["A", "A"], 0.5)])
    page = explanation_page(tagger.explain([list(table)]), "moves")
    empty, full = [0, None, 0, 0], [3, "doubtful", 1, 3]
    seen = title_after(PRESS, page, tmp_path)
    assert seen == [empty, empty, [1, "sure", 0, 1], full, full, full]


def test_the_audit_shows_text_as_text_and_filters_it(tmp_path):
    def finding(word, kind):
        marks = [(1, 2, kind, None)]
        return Finding(word, 0.9, ["met", word], 1, 2, [], marks, [word], [word], [(word, 2)])

    awkward = "</script><img src=x>"
    page = audit_page([finding("Ada", "PER"), finding(awkward, "LOC")], awkward)
    shown, marks = [2, 1, 1, 1, 0], [awkward, f"{awkward} LOC"]
    assert title_after(FILTER, page, tmp_path) == [shown, marks, "0 of 2 shown", 0]
