"""Whatever a program may rely on in release 0.1.0 is still there. Additions are free.

`release/surface-0.1.0.json` is what the `surface` fixture gave in that release. It never changes.
"""

import dataclasses
import inspect
import json
import typing
from pathlib import Path

import pytest
import typer

import rnnforecast
from rnnforecast.cli import _app
from rnnforecast.jobs.file import JOB_KEYS
from rnnforecast.settings.jobs import BatchSettings

RELEASED = json.loads(
    Path(__file__).with_name("release").joinpath("surface-0.1.0.json").read_text()
)


def names():
    program = typer.main.get_command(_app(None))
    found = {"commands": [*program.commands], "python": rnnforecast.__all__}
    for name, command in {"": program, **program.commands}.items():
        flags = [flag for parameter in command.params for flag in parameter.opts]
        found[f"rnnforecast {name}".strip()] = [flag for flag in flags if flag.startswith("-")]
    found |= {"job keys": JOB_KEYS, "batch keys": BatchSettings.names()}
    for name in rnnforecast.__all__:
        value = getattr(rnnforecast, name)
        if inspect.isfunction(value):
            parameters = inspect.signature(value).parameters.values()
            found[f"{name}()"] = [p.name for p in parameters if "VAR" not in p.kind.name]
        elif name.endswith("Settings"):
            fields = dataclasses.fields(value)
            found[name] = [f"{f.name}{choice}" for f in fields for choice in ("", *choices(f.type))]
    return found


def choices(kind):
    if typing.get_origin(kind) is typing.Literal:
        return [f"={choice}" for choice in typing.get_args(kind)]
    return [choice for member in typing.get_args(kind) for choice in choices(member)]


def outputs(data):
    """The columns of each table and the keys of each summary."""
    past = data[data.date < "2024-02-20"]
    model = rnnforecast.train(past, horizon=3, steps=0)
    forecast = rnnforecast.predict(model, past)
    results = {
        "inspect": rnnforecast.inspect(data),
        "backtest": rnnforecast.backtest(data, horizon=3, folds=2, refit="never"),
        "score": rnnforecast.score(forecast, data),
    }
    found = {
        "forecast columns": forecast,
        "detailed columns": rnnforecast.predict(model, past, details=True, quantile=0.9, samples=2),
        "total columns": rnnforecast.predict(model, past, horizon_total=True, totals=True),
        "metrics keys": model.metrics,
        "measures keys": model.metrics["metrics"]["model"],
        "diagnose keys": rnnforecast.diagnose(model, past).summary,
    }
    for name, result in results.items():
        found |= {f"{name} columns": result.table, f"{name} keys": result.summary}
    return {name: [*table] for name, table in found.items()}


@pytest.fixture(scope="module")
def surface(stores, message_codes):
    return names() | outputs(stores(days=60)) | {"message codes": message_codes}


@pytest.mark.parametrize("part", RELEASED)
def test_nothing_released_is_gone(surface, part):
    assert not set(RELEASED[part]) - set(surface[part])


@pytest.mark.parametrize("part", [part for part in RELEASED if part.endswith(" columns")])
def test_released_columns_keep_their_places(surface, part):
    assert surface[part][: len(RELEASED[part])] == RELEASED[part]


def test_exit_codes_keep_their_meanings(cli, weekly):
    """Those of signals and closed pipes are in cli/test_process.py."""
    from rnnforecast.jobs.file import load_jobs
    from rnnforecast.jobs.lock import locked

    weekly(28).to_csv("data.csv", index=False)
    Path("jobs.toml").write_text('[jobs.a]\ndata = "gone.csv"')
    cli("forecast", "data.csv", expect=0)
    cli("forecast", "gone.csv", expect=2)
    cli("batch", expect=3)
    cli("forecast", "data.csv", "--max-age", "1d", expect=4)
    with locked(load_jobs("jobs.toml")):
        cli("batch", expect=75)
    errors = (rnnforecast.RnnForecastError, rnnforecast.InputError, rnnforecast.GuardError)
    assert [error.exit_code for error in errors] == [1, 2, 4]
