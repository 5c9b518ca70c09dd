"""Rows of CSV in which users' text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

# Text that already starts with the guard gets one more, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")


def guard(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def guard_unless_number(cell: str) -> str:
    """A number in someone's own column stays a number."""
    return cell if _NUMBER.fullmatch(cell) else guard(unguard(cell))


def row_line(cells: Sequence[str], delimiter: str) -> str:
    """One row. Outer spaces and line breaks get quotes, which tell the reader that they count."""
    delicate = any(cell != cell.strip() or "\n" in cell or "\r" in cell for cell in cells)
    line = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if delicate else csv.QUOTE_MINIMAL
    csv.writer(line, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerow(cells)
    return line.getvalue()
