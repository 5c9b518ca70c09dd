"""The page's buttons, pressed in a real browser under the page's own security policy."""

import base64
import hashlib
import json
import re
import shutil
import subprocess

import pytest

from gugo_engine import Pattern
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


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_the_page_steps_through_the_moves(tmp_path):
    table = {"doubtful": [0.45, 0.55], "sure": [0.999, 0.001], "likely": [0.1, 0.9]}
    tagger = TableTagger(["A", "B"], table, [Pattern(["A", "A"], 0.5)])
    page = explanation_page(tagger.explain([list(table)]), "moves")
    digest = base64.b64encode(hashlib.sha256(PRESS.encode()).digest()).decode()
    page = page.replace("script-src", f"script-src 'sha256-{digest}'")
    path = tmp_path / "page.html"
    path.write_text(page.replace("</body>", f"<script>{PRESS}</script></body>"), encoding="utf-8")
    # Chromium's sandbox does not start as root, which is how containers run tests.
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    empty, full = [0, None, 0, 0], [3, "doubtful", 1, 3]
    seen = json.loads(re.search("<title>(.*)</title>", dom)[1])
    assert seen == [empty, empty, [1, "sure", 0, 1], full, full, full]
