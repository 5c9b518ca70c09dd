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
