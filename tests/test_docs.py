"""Every Python block in the README and docs/ runs and prints what the page shows under it, and
every link between the pages leads somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(<!-- not run -->\n)?^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
DOWNLOADS = re.compile(r"Labeler\(\)\.|PretrainedTagger\(")


def text(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.name


def with_blocks(pages):
    for page in pages:
        if blocks := BLOCK.findall(text(page)):
            downloads = any(
                DOWNLOADS.search(source) for skipped, source, _ in blocks if not skipped
            )
            yield pytest.param(page, id=page.name, marks=[pytest.mark.hub] * downloads)


@pytest.mark.parametrize("page", list(with_blocks(PAGES)))
def test_the_python_blocks_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "page"}
    for skipped, source, shown in BLOCK.findall(text(page)):
        code = compile(source, page.name, "exec")
        if not skipped:
            exec(code, namespace)
            printed = capsys.readouterr().out
            assert printed == shown or not shown


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", h).replace(" ", "-") for h in headings]


def test_ci_runs_the_readmes_test_command():
    command = 'pip install ".[test]" && pytest'
    assert command in text(ROOT / "README.md")
    assert command in text(ROOT / ".ci" / "run")
