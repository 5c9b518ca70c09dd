import re

import pytest
from click.testing import CliRunner

from gugo_engine.cli.commands import gugo as group

COMMANDS = group.commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_flag_and_no_python(gugo, name):
    text = gugo(name, "--help").stdout
    flags = [flag for each in COMMANDS[name].params for flag in each.opts if flag[0] == "-"]
    assert all(re.search(rf"^  {flag}\b", text, re.MULTILINE) for flag in flags)
    assert not re.search(r"[{}]|\.{6}|None", text)


def test_help_gives_choices_and_defaults(gugo):
    text = " ".join(gugo("label", "-h").stdout.split())
    assert " label [OPTIONS] MODEL INPUT... Label" in text
    assert (
        "--search [default|paper|vanilla|viterbi|argmax]" in text and "[default: default]" in text
    )


def test_no_summary_is_cut_short():
    summaries = (
        CliRunner().invoke(group, ["--help"]).stdout.partition("Commands:\n")[2].splitlines()
    )
    assert [line.split()[0] for line in summaries] == list(COMMANDS)
    assert all(line.endswith(".") and "..." not in line for line in summaries)
