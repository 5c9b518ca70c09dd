import pytest
import typer
from typer.testing import CliRunner

from gugo_engine import __version__
from gugo_engine.cli.app import app


def test_the_command_can_be_nested_in_a_typer_application(model, files):
    outer = typer.Typer()
    outer.add_typer(app, name="tagger")
    run = CliRunner().invoke
    assert run(outer, ["tagger", "--version"]).stdout == f"gugo {__version__}\n"
    arguments = ["label", str(model), "--", str(files / "test.conll")]
    nested = run(outer, ["tagger", *arguments])
    assert nested.exit_code == 0 and len(nested.stdout.splitlines()) == 40
    assert run(outer, ["tagger", "label"]).exit_code == 2
    assert "tagger label [OPTIONS]" in run(outer, ["tagger", "label", "-h"]).stdout


@pytest.mark.filterwarnings("ignore:The .callback. parameter")
def test_its_commands_can_be_merged_with_others(model):
    outer = typer.Typer()
    outer.add_typer(app)
    outer.command("greet")(lambda: print("hello"))
    assert CliRunner().invoke(outer, ["greet"]).stdout == "hello\n"
    assert "weight" in CliRunner().invoke(outer, ["clues", str(model)]).stdout


def test_a_program_goes_on_after_a_command(model, files, tmp_path):
    out = tmp_path / "out.jsonl"
    arguments = ["label", str(model), str(files / "test.conll"), "--out", str(out)]
    assert app(arguments, standalone_mode=False) is None and out.exists()
    assert app(["label", str(model), str(tmp_path / "missing")], standalone_mode=False) == 1
