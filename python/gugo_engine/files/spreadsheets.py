"""Rows of CSV in which users' text stays text when a spreadsheet opens them."""

import re
from collections.abc import Sequence

# Text that already starts with the guard gets one more, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_RUNS = re.compile(r"(?s)\s*(=\s*\S|[+\-@].*\w)")  # A sign alone is shown as it is.
_COMPUTES = re.compile(r"(?s)\s*(=.+\w|[=+\-@].*\w[(|])")
_NEEDS_QUOTES = re.compile(r'["\r\n]')
_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]+)*|[.,][0-9]+)([eE][-+]?[0-9]+)?%?")


def guard(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def defused(cell: str) -> str:
    """A cell of someone else's table, which changes only if a spreadsheet would run it."""
    return "'" + cell if _RUNS.match(cell) and not _NUMBER.fullmatch(cell.strip()) else cell


def defused_word(word: str) -> str:
    """In a file that may not be meant for a spreadsheet, `@anna` and `-LRB-` stay as they are."""
    return defused(word) if _COMPUTES.match(word) else word


def row_line(cells: Sequence[str], delimiter: str) -> str:
    return (delimiter.join(quoted(cell, delimiter) for cell in cells) or '""') + "\n"


def quoted(cell: str, delimiter: str) -> str:
    """Outer spaces get quotes too, which tell the reader that they count."""
    if cell == cell.strip() and delimiter not in cell and not _NEEDS_QUOTES.search(cell):
        return cell
    return '"' + cell.replace('"', '""') + '"'
