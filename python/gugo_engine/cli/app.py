"""The command as a Typer application, for programs that run or nest it as one.

`gugo` itself does without Typer, whose imports would be a third of its time on a short input.
"""

from typing import Any

import typer
from typer.core import TyperGroup

from .commands import gugo


class _Forwarding(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        gugo.main(args, prog_name="gugo")


app = typer.Typer(cls=_Forwarding, callback=lambda: None, help=gugo.help, add_completion=False)
