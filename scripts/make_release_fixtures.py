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
KINDS = {
    "forecast": ("revenue", {}),
    "gru": ("revenue", {"cell": "gru", "layers": 2, "ensemble": 2}),
    "rnn": ("revenue", {"cell": "rnn", "activation": "relu", "loss": "mse"}),
    "drivers": (
        "stores",
        {"future": "promo", "past": "visits", "static": "size", "calendar": True},
    ),
    "label": ("runs", RUNS | {"label": "fault"}),
    "number": ("runs", RUNS | {"label": "hours_left"}),
    "aligned": ("runs", RUNS | {"label": "phase"}),
    "categorical": ("states", {"target": "state", "horizon": 6}),
}
# Tuned from the shipped weights, so that every input matters to their forecasts.
TUNED = {
    "tuned-hourly": ("load", {"horizon": 48}),
    "tuned-monthly": ("revenue", {"cell": "gru"}),
    "tuned-drivers": ("shops", {"future": "promo", "holidays": "US", "calendar": True}),
    "tuned-cycle": (
        "cycle",
        {"cell": "rnn", "decoder": "recursive", "attention": True, "convolution": True},
    ),
}
JOBS = """\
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
"""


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
        "shops": shops,
        "cycle": pd.DataFrame({"date": days, "y": np.random.default_rng(0).normal(wave).round(2)}),
    }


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
    file = load_jobs(folder / "jobs.toml")
    [job] = file.jobs
    for months_back in (3, 2, 1):
        revenue[:-months_back].to_csv(folder / "revenue.csv", index=False)
        outcome = run_job(job, Request())
        if outcome.action != "reused" or outcome.exit_code:
            sys.exit(outcome.headline())
        with opened(file.archive) as archive:
            archive.record(replace(outcome, output="out/revenue.csv"), keep=job.settings.keep)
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


if __name__ == "__main__":
    main()
