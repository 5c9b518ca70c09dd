"""Rules in saved models of earlier formats."""

import json
import tomllib

import pytest

from gugo_engine import Rules
from gugo_engine.files.migrations import migrate

MARK = "\n[[saved]]\nformat = 1\n"
OSLO = "words = ['Oslo']\nlabel = 'LOC'\nweight = inf\n"
TYPED = [
    f"# Towns\n[[text]]  # Listed\n{OSLO}[[same_word]]\nweight=2.5\n[[excludes]]\nlabels=['A','B']",
    f"\ufeff[[ 'text' ]]\n{OSLO}".replace("\n", "\r\n"),
    f"[text]\n{OSLO}",
    "text = [{words = ['Oslo'], label = {not = 'O'}, weight = inf, ignore_case = false}]",
    f"[[text]]\nname = '''\n[[text]]\n\"😀\"'''\n{OSLO}",
]


def migrated(text):
    config = {"rules": text, "tuning": None, "params": {}}
    migrate(2, "pretrained", config, {})
    return Rules.parse(config["rules"])


def joined(text, other):
    return f"{text}\n[[saved]]\nrules = {json.dumps(other, ensure_ascii=False)}\n"


@pytest.mark.parametrize("typed", TYPED)
def test_marked_rules_become_exact_and_nothing_else_changes(typed):
    wanted = tomllib.loads(typed.removeprefix("\ufeff"))
    for kind in wanted.keys() & {"text", "same_word"}:
        (wanted[kind] if typed.startswith("[text]") else wanted[kind][0])["exact"] = True
    assert tomllib.loads(migrated(typed + MARK).text.removeprefix("\ufeff")) == wanted
    assert migrated(typed).text == typed


def test_only_the_marked_files_of_joined_rules_become_exact():
    old, new, newer = (f"# {name}\n[[text]]\n{OSLO}" for name in ("old", "new", "newer"))
    for text, exact in {
        joined(old + MARK, new): [True, False],
        joined(new, joined(newer, old + MARK)): [False, False, True],
        joined(joined(new, old + MARK), newer): [False, True, False],
    }.items():
        assert [rule.exact for rule in migrated(text)] == exact


def test_comments_stay_and_the_original_file_still_counts_once():
    rules, original = migrated(TYPED[0] + MARK), Rules.parse(TYPED[0])
    assert rules.text.startswith("# Towns\n[[text]]  # Listed\nexact = true")
    assert rules != original and rules + original is rules
