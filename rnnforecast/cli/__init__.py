"""The command line. Each module here is the command of its name; helpers start with "_".

Commands import the rest of the package only when they run, which keeps `--help` quick.
"""

import atexit
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from rnnforecast import __version__
from rnnforecast.cli._parser import Command, Group

COMMANDS = (
    *("train", "predict", "forecast", "inspect"),
    *("review", "explain"),
    *("backtest", "score", "compare", "tune", "report", "diagnose"),
    *("schedule", "batch", "history", "restore"),
    "pretrain",
)
_EXAMPLES = (
    "rnnforecast train sales.csv      # learn from a file",
    "rnnforecast predict              # then forecast what follows it",
    "rnnforecast forecast sales.csv   # or forecast at once, with no training",
    "rnnforecast train --help         # a command's options",
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit with its code."""
    # Sweeping the objects of pandas and torch, as they load and at exit, slows a short run a fifth.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # cron often has no locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    _app(words[0] if words else None)(arguments, prog_name="rnnforecast")


def _app(first_word: str | None) -> typer.Typer:
    """Only as much of the command line as the first word can reach: building it all is slow."""
    app = typer.Typer(
        cls=Group,
        no_args_is_help=True,
        add_completion=first_word not in COMMANDS,
        add_help_option=first_word not in COMMANDS,
        rich_markup_mode=None,  # Typer's Rich help takes longer to import than Typer itself
        pretty_exceptions_enable=False,
        epilog="\n".join(_EXAMPLES),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        function = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        # Stated, or the list cuts it short. Python's -OO leaves no docstrings.
        short_help = (function.__doc__ or "").partition("\n")[0]
        if first_word in ("-h", "--help", "--version"):
            app.command(name, short_help=short_help)(lambda: None)
        else:
            epilog = "\n".join(function.examples)
            app.command(name, cls=Command, short_help=short_help, epilog=epilog)(function)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"rnnforecast {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Forecast time series with a pretrained recurrent network."""
