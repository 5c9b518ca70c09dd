"""The commands as a Typer application, for programs that run, nest or extend it as one.

`gugo` itself does without Typer, whose imports would be a third of its time on a short input.
"""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .commands import VERSION, gugo
from .declaring import SETTINGS


class _Forwarding(TyperCommand):
    """Hands its arguments, unread, to the Click command of its name."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.args = args
        return args

    def invoke(self, ctx: Any) -> None:
        try:
            gugo.commands[str(self.name)].main(ctx.args, ctx.command_path)
        except SystemExit as end:
            if end.code:
                raise typer.Exit(int(end.code)) from None


def _show_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


app = typer.Typer(
    help=gugo.help,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings=SETTINGS,
)


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer takes the options that come before a command from this signature."""


for _name, _command in gugo.commands.items():
    app.command(_name, cls=_Forwarding, short_help=_command.short_help)(lambda: None)
