"""Whatever a program may rely on in any release is still there. Additions are free.

`release/surface-VERSION.json` is what the `surface` fixture gave in that release, and never changes
after it. `pytest tests/test_surface.py --pin-surface` writes the file of the present version.
"""

import dataclasses
import inspect
import json
import re
import typing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import rnnforecast
from rnnforecast.cli import _app
from rnnforecast.evaluation.review import Flag
from rnnforecast.jobs.file import JOB_KEYS
from rnnforecast.settings.jobs import BatchSettings

RELEASES = Path(__file__).with_name("release")
THIS_RELEASE = RELEASES / f"surface-{rnnforecast.__version__}.json"
JOBS = """\
[batch]
prometheus = "jobs.prom"

[jobs.sales]
data = "data.csv"
horizon = 3
steps = 0
max_age = "never"
issued = true
adjust = "adjustments.csv"
alert_above = 1000
prometheus_series = 1
"""


def names():
    program = typer.main.get_command(_app(None))
    found = {"commands": [*program.commands], "python": rnnforecast.__all__}
    for name, command in {"": program, **program.commands}.items():
        flags = [flag for parameter in command.params for flag in parameter.opts]
        found[f"rnnforecast {name}".strip()] = [flag for flag in flags if flag.startswith("-")]
    found |= {"job keys": JOB_KEYS, "batch keys": BatchSettings.names()}
    found["review flags"] = typing.get_args(Flag)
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


def with_a_spike(data):
    return data.assign(sales=data.sales.mask(data.index == len(data) - 1, 450))


def planning_outputs(data):
    forecast = rnnforecast.forecast(data, horizon=3)
    adjustment = pd.DataFrame({"start": ["2024-02-01"], "end": ["2024-12-31"], "factor": [1.1]})
    adjusted = rnnforecast.forecast(data, horizon=3, adjust=adjustment)
    changes = rnnforecast.compare(forecast, adjusted)
    rnnforecast.forecast(data, horizon=3, alert_above=1000, crossings="crossings.csv")
    found = {
        "adjusted columns": adjusted,
        "period columns": rnnforecast.forecast(data, total_per="week"),
        "compare columns": changes.table,
        "compare keys": changes.summary,
        "compare series keys": changes.summary["by_series"][0],
        "crossings columns": pd.read_csv("crossings.csv"),
        "review columns": rnnforecast.review(with_a_spike(data)),
        "explain columns": rnnforecast.explain(data, horizon=3),
    }
    return {name: [*table] for name, table in found.items()}


def classifier_outputs(data):
    data, found = data.assign(week=data.store + (data.date.dt.day_of_year // 7).astype(str)), {}
    days = np.where(data.date.dt.day_of_week < 5, "work", "rest")
    kinds = {
        "label": (data.store, {"label": "kind"}),
        "number label": (data.groupby("week").sales.transform("mean"), {"label": "kind"}),
        "step label": (days, {"label": "kind"}),
        "state": (days, {"target": "kind"}),
    }
    for name, (values, roles) in kinds.items():
        key = "week" if "label" in roles else "store"
        rows = data[[key, "date", "sales"]].assign(kind=values)
        model = rnnforecast.train(rows, id=key, hidden=4, steps=0, **roles)
        ranks = {} if name == "number label" else {"top": 2}
        found |= {
            f"{name} columns": rnnforecast.predict(model, rows),
            f"detailed {name} columns": rnnforecast.predict(model, rows, details=True, **ranks),
            f"{name} metrics keys": model.metrics,
            f"{name} measures keys": model.metrics["metrics"]["model"],
        }
    return {name: [*table] for name, table in found.items()}


def job_outputs(data, cli):
    """After two nights, so that the first one's forecast has been scored."""
    Path("jobs.toml").write_text(JOBS)
    Path("adjustments.csv").write_text("start,end,factor\n2024-02-01,2024-12-31,1.1\n")
    for end in ("2024-02-26", "2024-02-29"):
        data[data.date <= end].to_csv("data.csv", index=False)
        summary = json.loads(cli("batch", "--json").out)
    history = json.loads(cli("history", "--json").out)
    [job] = history["jobs"]
    found = {
        "job columns": pd.read_csv("sales.forecast.csv"),
        "batch summary keys": summary,
        "batch job keys": summary["jobs"][0],
        "gauges": re.findall(r"^# TYPE (\w+)", Path("jobs.prom").read_text(), re.M),
        "history columns": cli("history", "--output", "-").table,
        "history keys": history,
        "history job keys": job,
        "history run keys": job["runs"][0],
        "history live keys": job["live"],
        "history adjustments keys": job["adjustments"],
        "history surprise keys": job["surprises"][0],
    }
    return {name: [*table] for name, table in found.items()}


@pytest.fixture
def surface(stores, message_codes, cli):
    data = stores(days=60)
    found = names() | {"message codes": sorted(message_codes)} | outputs(data)
    found |= planning_outputs(data) | classifier_outputs(data)
    return found | job_outputs(with_a_spike(data), cli)


def test_nothing_released_is_gone_and_columns_keep_their_places(surface, pytestconfig):
    if pytestconfig.getoption("--pin-surface"):
        lines = (f"  {json.dumps(part)}: {json.dumps(items)}" for part, items in surface.items())
        THIS_RELEASE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert THIS_RELEASE.exists()
    for file in sorted(RELEASES.glob("surface-*.json")):
        for part, released in json.loads(file.read_text()).items():
            assert not set(released) - set(surface[part]), f"{file.name}: {part}"
            if part.endswith(" columns"):
                assert surface[part][: len(released)] == released, f"{file.name}: {part}"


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
