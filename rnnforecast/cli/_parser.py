"""Typer's parser, with `--help` under headings and hints for the commonest mistakes."""

from functools import partial
from typing import Any, get_type_hints

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from rnnforecast.cli import _mistakes

OTHER = "Other options"
_EVERYDAY, _MESSAGES = "Everyday options", "Messages"
# Lifted out of their sections, to stand with a command's own options at the top of its help.
_COMMONEST = (
    *("horizon", "target", "id", "time", "freq", "holidays", "level"),
    *("totals", "total_per", "folds", "max_time", "title", "plot"),
)
_TEXT = (str, str | None, list[str], list[str] | None)


class _Examples:
    """Prints the epilog's lines as they are, since wrapping would break a command."""

    epilog: str | None

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.epilog:
            with formatter.section(_bold("Examples")):
                for example in self.epilog.splitlines():
                    formatter.write(f"  {example}\n")


class Command(_Examples, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and (hint := _mistakes.in_options(self.name, args)):
            ctx.fail(hint)
        # Text needs no conversion, for which Typer would import Pydantic: a tenth of a short run.
        kinds = get_type_hints(self.callback)
        for parameter in self.get_params(ctx):
            if parameter.name == "help":
                parameter.default = False
            elif kinds[str(parameter.name)] in _TEXT:
                vars(parameter)["process_value"] = partial(_as_typed, parameter)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [p for p in self.get_params(ctx) if isinstance(p, TyperArgument)]
        return ["[OPTIONS]", *map(_argument_name, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], _EVERYDAY: []}
        for parameter in sorted(self.get_params(ctx), key=_rank):
            if isinstance(parameter, TyperArgument):
                sections["Arguments"].append((_argument_name(parameter), parameter.help or ""))
            elif record := parameter.get_help_record(ctx):
                sections.setdefault(_heading(parameter), []).append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(_bold(heading)):
                    formatter.write_dl(records)


class Group(_Examples, TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        is_unknown = args[0] not in self.commands and not ctx.resilient_parsing
        if is_unknown and (hint := _mistakes.in_command(args[0])):
            ctx.fail(hint)
        return super().resolve_command(ctx, args)


def _as_typed(parameter: Any, ctx: Any, value: Any) -> Any:
    """Typer still reports a value that is missing."""
    if isinstance(value, str | list | tuple | None) and (value or not parameter.required):
        return list(value) if isinstance(value, tuple) else value
    return type(parameter).process_value(parameter, ctx, value)


def _rank(parameter: Any) -> int:
    return _COMMONEST.index(parameter.name) if parameter.name in _COMMONEST else len(_COMMONEST)


def _heading(option: Any) -> str:
    if option.name in ("quiet", "verbose", "silence", "help"):
        return _MESSAGES
    section = getattr(option, "rich_help_panel", None)
    return section if section and option.name not in _COMMONEST else _EVERYDAY


def _argument_name(argument: TyperArgument) -> str:
    name = (argument.metavar or str(argument.name).upper()).strip("[].")
    return (name if argument.required else f"[{name}]") + "..." * (argument.nargs == -1)


def _bold(text: str) -> str:
    return typer.style(text, bold=True)
