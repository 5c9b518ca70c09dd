"""`--help` in the manual's terms. Typer's own shows Python's types and every numeric bound."""

from enum import EnumType
from typing import Any, get_args, get_type_hints

from typer.core import TyperCommand


class PlainHelp(TyperCommand):
    """Lists each parameter as it is typed, with its help, its choices and its default."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(name for name, _ in self._rows(ctx, "argument"))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in ("argument", "option"):
            if rows := self._rows(ctx, kind):
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl(rows, col_max=26)

    def _rows(self, ctx: Any, kind: str) -> list[tuple[str, str]]:
        return [self._row(each) for each in self.get_params(ctx) if each.param_type_name == kind]

    def _row(self, parameter: Any) -> tuple[str, str]:
        if parameter.param_type_name == "argument":
            declared = get_type_hints(self.callback, include_extras=True)[parameter.name]
            return parameter.metavar, get_args(declared)[1].help  # Some Typers lose it.
        if parameter.is_flag:
            return ", ".join([*parameter.opts, *parameter.secondary_opts]), parameter.help
        text = parameter.help
        if named := choices(self, parameter.name):
            text += f" One of {', '.join(named)}."
        if parameter.default is not None:
            text += f" [default: {parameter.default}]"
        return f"{parameter.opts[0]} {parameter.metavar or 'NAME'}", text


def choices(command: Any, name: str) -> list[str]:
    """An option's values, read from our own signature: where Typer keeps them varies by release."""
    hint = get_type_hints(command.callback)[name]
    kinds = [kind for kind in (hint, *get_args(hint)) if isinstance(kind, EnumType)]
    return [value for kind in kinds for value in map(str, kind)]
