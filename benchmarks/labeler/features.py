"""A feature function of the kind that CRFsuite's users write."""

from collections.abc import Sequence
from typing import Any


def word_features(words: Sequence[str]) -> list[dict[str, Any]]:
    """The word, its suffixes and its case, and the word and case of each neighbour."""
    rows = []
    for i, word in enumerate(words):
        row = {
            "bias": 1.0,
            "lower": word.lower(),
            "last3": word[-3:],
            "last2": word[-2:],
            "upper": word.isupper(),
            "title": word.istitle(),
            "digit": word.isdigit(),
        }
        if i > 0:
            before = words[i - 1]
            row["-1:lower"] = before.lower()
            row["-1:title"] = before.istitle()
            row["-1:upper"] = before.isupper()
        else:
            row["first"] = True
        if i < len(words) - 1:
            after = words[i + 1]
            row["+1:lower"] = after.lower()
            row["+1:title"] = after.istitle()
            row["+1:upper"] = after.isupper()
        else:
            row["last"] = True
        rows.append(row)
    return rows


def tagged_features(words: Sequence[str], parts: Sequence[str]) -> list[dict[str, Any]]:
    """The same with parts of speech, and the word's length as a number."""
    rows = word_features(words)
    for i, row in enumerate(rows):
        row["length"] = len(words[i])
        for offset in (-1, 0, 1):
            if 0 <= i + offset < len(rows):
                row[f"{offset:+}:pos"] = parts[i + offset]
                row[f"{offset:+}:pos2"] = parts[i + offset][:2]
    return rows
