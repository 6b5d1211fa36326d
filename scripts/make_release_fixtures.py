"""Keep a small model of each kind, a jobs file and a run archive, as this release writes them.

    python scripts/make_release_fixtures.py

Run it once for each release, and never change the folder of an earlier one: tests/release checks
that all of them still open and give the same forecasts.
"""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import holidays
import numpy as np
import pandas as pd

import rnnforecast
from rnnforecast.jobs.archive import opened
from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.history import export, read_history
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.run import run_job
from rnnforecast.output.writers import write_table

ROOT = Path(__file__).resolve().parents[1]
TINY = {"hidden": 4, "steps": 30}
RUNS = {"id": "run", "target": ["temperature", "vibration"]}
FAIRS = pd.DataFrame(
    {"event": "fair", "start": pd.date_range("2024-06-20", periods=12, freq="54D")}
)
FAIRS["end"] = FAIRS.start + pd.Timedelta(days=2)
KINDS = {
    "forecast": ("revenue", {}),
    "gru": ("revenue", {"cell": "gru", "layers": 2, "ensemble": 2}),
    "rnn": ("revenue", {"cell": "rnn", "activation": "relu", "loss": "mse"}),
    "drivers": (
        "stores",
        {"future": "promo", "past": "visits", "static": "size", "calendar": True},
    ),
    "holidays": ("shops", {"future": "promo", "holidays": "country", "events": FAIRS}),
    "label": ("runs", RUNS | {"label": "fault"}),
    "number": ("runs", RUNS | {"label": "hours_left"}),
    "aligned": ("runs", RUNS | {"label": "phase"}),
    "categorical": ("states", {"target": "state", "horizon": 6}),
}
# Tuned from the shipped weights, so that every input matters to their forecasts. They are large,
# so there is one for each cell. The drivers' regression is the same beside any network.
TUNED = {
    "tuned-hourly": ("load", {"horizon": 48}),
    "tuned-monthly": ("revenue", {"cell": "gru"}),
    "tuned-cycle": (
        "cycle",
        {"cell": "rnn", "decoder": "recursive", "attention": True, "convolution": True},
    ),
}
JOBS = """\
[batch]
prometheus = "out/jobs.prom"

[defaults]
hidden = 4
steps = 30
max_age = "never"
retrain_after = "never"
retrain_drift = "never"

[jobs.revenue]
data = "revenue.csv"
model = "forecast.rnnf"
output = "out/{job}.csv"

[jobs.plan]
data = "revenue.csv"
model = "gru.rnnf"
cell = "gru"
layers = 2
ensemble = 2
output = "out/{job}.csv"
issued = true
adjust = "adjustments.csv"
review = "out/{job}.review.csv"
explain = "out/{job}.parts.csv"
alert_above = 1_000_000
crossings = "out/{job}.crossings.csv"
prometheus_series = 1
max_change = 2
"""
ADJUSTMENTS = "start,end,factor,reason\n2025-10-01,2026-03-31,1.05,a price rise\n"


def samples() -> dict[str, pd.DataFrame]:
    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(ROOT / "sample_data" / f"{name}.csv")

    stores, runs = read("store_sales"), read("machine_runs")
    shops = stores[stores.store.isin(stores.store.unique()[:2])]
    stores = stores[stores.store.isin(stores.store.unique()[:3])].groupby("store").tail(110)
    days = pd.date_range("2024-01-01", periods=400)
    wave = 50 + 10 * np.sin(2 * np.pi * np.arange(400) / 37)
    size = stores.store.map(dict(zip(stores.store.unique(), "SML", strict=True)))
    return {
        "revenue": read("monthly_revenue"),
        "stores": stores.assign(size=size, visits=(stores.sales // 7).astype("Int64")),
        "runs": runs[runs.run.isin(runs.run.unique()[:20])].iloc[::2].drop(columns="minute"),
        "states": read("machine_states").groupby("machine").tail(60),
        "load": read("hourly_load").tail(1000),
        "shops": with_fairs_and_holidays(shops),
        "cycle": pd.DataFrame({"date": days, "y": np.random.default_rng(0).normal(wave).round(2)}),
    }


def with_fairs_and_holidays(shops: pd.DataFrame) -> pd.DataFrame:
    """Both get an effect, since a model drops the drivers that have none."""
    country = shops.store.map(dict(zip(shops.store.unique(), ("US", "DE"), strict=True)))
    calendars = {name: holidays.country_holidays(name) for name in country.unique()}
    is_holiday = [day in calendars[name] for day, name in zip(shops.date, country, strict=True)]
    is_fair = [((FAIRS.start <= day) & (day <= FAIRS.end)).any() for day in shops.date]
    factor = np.where(is_holiday, 0.5, 1) * np.where(is_fair, 1.5, 1)
    return shops.assign(sales=shops.sales * factor, country=country)


def keep_models(folder: Path, data: dict[str, pd.DataFrame]) -> None:
    """Trained on DataFrames, so that they hold no path of this machine."""
    for name, frame in data.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    for kind, (name, options) in (KINDS | TUNED).items():
        trained = rnnforecast.train(data[name], **({} if kind in TUNED else TINY), **options)
        rnnforecast.save(trained, folder / f"{kind}.rnnf")
        table = rnnforecast.predict(trained, folder / f"{name}.csv")
        write_table(table, folder / f"{kind}.from-{name}.csv", calendar=trained.schema.calendar)


def keep_archive(folder: Path, revenue: pd.DataFrame) -> None:
    """Three runs a month apart. The data is left one month further on, for the next."""
    (folder / "jobs.toml").write_text(JOBS)
    (folder / "adjustments.csv").write_text(ADJUSTMENTS)
    file = load_jobs(folder / "jobs.toml")
    for months_back in (3, 2, 1):
        revenue[:-months_back].to_csv(folder / "revenue.csv", index=False)
        for job in file.jobs:
            outcome = run_job(job, Request())
            if outcome.action != "reused" or outcome.exit_code:
                sys.exit(outcome.headline())
            with opened(file.archive) as archive:
                outcome = replace(outcome, output=f"out/{job.name}.csv")
                archive.record(outcome, keep=job.settings.keep)
    revenue.to_csv(folder / "revenue.csv", index=False)
    shutil.rmtree(folder / "out")
    history = read_history(file, file.jobs, limit=10)
    (folder / "history.json").write_text(json.dumps(history, indent=2) + "\n")
    export(file, file.jobs, str(folder / "archived.csv"), escape=True)


def main() -> None:
    folder = ROOT / "tests" / "release" / rnnforecast.__version__
    if folder.exists():
        sys.exit(f"{folder} exists. Raise the version, or remove it if that was never released.")
    folder.mkdir()
    data = samples()
    keep_models(folder, data)
    keep_archive(folder, data["revenue"])
    for file in folder.iterdir():
        if bytes(ROOT) in file.read_bytes():
            sys.exit(f"{file} holds a path of this machine.")


if __name__ == "__main__":
    main()
