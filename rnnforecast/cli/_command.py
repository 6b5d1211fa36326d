"""Turn a function into a command whose options come from the settings that it takes."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Literal

import typer

from rnnforecast.cli import _mistakes
from rnnforecast.cli._parser import OTHER
from rnnforecast.cli._session import session
from rnnforecast.errors import InputError
from rnnforecast.output.destinations import STDOUT
from rnnforecast.settings.base import Option, Settings, flag
from rnnforecast.settings.commands import Options
from rnnforecast.settings.reading import ReadSettings


def model_option(help: str) -> Any:
    return typer.Option("--model", "-m", metavar="FILE", help=help)


_DATA_HELP = "Files, a folder, a quoted glob, a database or s3:// URL, or - for standard input."
Data = Annotated[list[str], typer.Argument(metavar="DATA", help=_DATA_HELP)]
OptionalData = Annotated[
    list[str] | None,
    typer.Argument(metavar="DATA", help=f"{_DATA_HELP} By default, the training data."),
]
ModelPath = Annotated[str, model_option("The model file.")]
Output = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write .csv, .parquet, .json or .xlsx, to a file or URL, or - for CSV. "
        "{date} in the name is filled in.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DEFAULT_MODEL = "model.rnnf"
_NOT_TYPED: tuple[Any, ...] = (None, False, [])


def refuse_two_on_stdout(output: str | None, *, as_json: bool) -> None:
    """For a command whose JSON is not its table."""
    if output == STDOUT and as_json:
        raise InputError("--json and --output - both want standard output. Name a file.")


def command(
    *, examples: Sequence[str], experimental: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add `--quiet`, `--verbose` and `--silence`, and report notices and errors.

    A parameter whose type is a `Settings` or `Options` class gives the command all its options.
    """

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        own = dict(inspect.signature(function, eval_str=True).parameters)
        built = {
            name: own.pop(name).annotation for name, p in [*own.items()] if _groups(p.annotation)
        }
        groups = [group for kind in built.values() for group in _groups(kind)]
        groups.sort(key=lambda group: group is ReadSettings)  # seldom needed, so last in --help
        generated = {p.name: p for group in groups for p in _parameters(group)}

        @functools.wraps(function)
        def run(*, quiet: bool, verbose: bool, silence: list[str] | None, **values: Any) -> None:
            typed = {n: value for n in generated if (value := values.pop(n)) not in _NOT_TYPED}
            with session(quiet=quiet, verbose=verbose, silenced=silence or ()):
                for hint in filter(None, map(_mistakes.in_data, values.get("data") or ())):
                    raise InputError(hint)
                function(**values, **{name: _built(kind, typed) for name, kind in built.items()})

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own.values()]
        parameters += [*generated.values(), *_session_parameters()]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run).update(__signature__=inspect.Signature(parameters), examples=examples)
        if experimental:
            run.__doc__ = f"Experimental: {function.__doc__ or ''}"
        return run

    return decorate


def _groups(kind: Any) -> list[type[Settings]]:
    if not inspect.isclass(kind) or not issubclass(kind, Settings | Options):
        return []
    return [kind] if issubclass(kind, Settings) else [*kind.groups().values()]


def _built(kind: type[Settings | Options], typed: dict[str, Any]) -> Settings | Options:
    names = {name for group in _groups(kind) for name in group.names()}
    values = {name: value for name, value in typed.items() if name in names}
    return kind.of(**values) if issubclass(kind, Options) else kind(**values)


def _session_parameters() -> Iterator[inspect.Parameter]:
    only_trouble = "Print only data, warnings and errors."
    yield _parameter("quiet", bool, typer.Option(False, "--quiet", "-q", help=only_trouble))
    routine = "On a terminal, also state the routine choices, such as the columns and frequency."
    yield _parameter("verbose", bool, typer.Option(False, "--verbose", "-v", help=routine))
    by_code = "Hide the warning with this code. Repeatable."
    silence = typer.Option(None, "--silence", metavar="CODE", help=by_code)
    yield _parameter("silence", list[str] | None, silence)


def _parameters(group: type[Settings]) -> list[inspect.Parameter]:
    """Values stay text here: `Settings` converts them, with the same messages everywhere."""
    parameters, section = [], OTHER
    for field in dataclasses.fields(group):
        spec: Option = field.metadata["option"]
        section = spec.section or section
        repeats = typing.get_origin(field.type) is tuple
        choices = _choices(field.type)
        info = typer.Option(
            False if field.type is bool else None,
            flag(field.name),
            help=_help(spec, field.default, repeats),
            metavar=spec.metavar or "|".join(choices) or _metavar(field.type),
            rich_help_panel=section,
            autocompletion=_completer(choices) if choices else None,
        )
        kind = bool if field.type is bool else list[str] | None if repeats else str | None
        parameters.append(_parameter(field.name, kind, info))
    return parameters


def _parameter(name: str, kind: Any, info: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def _help(spec: Option, default: Any, repeats: bool) -> str:
    words = ["Experimental:"] * spec.experimental + [spec.help] + ["Repeatable."] * repeats
    if default is not None and default is not False and default != ():
        values = default if repeats else (default,)
        shown = (f"{value:g}" if isinstance(value, float) else str(value) for value in values)
        words.append(f" [default: {', '.join(shown)}]")
    return " ".join(words)


def _choices(kind: Any) -> tuple[str, ...]:
    if typing.get_origin(kind) is Literal:
        return typing.get_args(kind)
    return tuple(choice for member in typing.get_args(kind) for choice in _choices(member))


def _metavar(kind: Any) -> str:
    members = typing.get_args(kind) or (kind,)
    return "TEXT" if str in members else "N" if int in members else "NUMBER"


def _completer(choices: tuple[str, ...]) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(incomplete)]

    return complete
