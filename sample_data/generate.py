"""Write the sample files in this folder. They are invented: no real business is described.

Usage: python sample_data/generate.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 2024


def wander(rng: np.random.Generator, count: int, memory: float, size: float) -> np.ndarray:
    """AR(1) noise whose standard deviation settles at `size`."""
    shocks = rng.normal(0, size * np.sqrt(1 - memory**2), count)
    return np.convolve(shocks, memory ** np.arange(count))[:count]


def monthly_revenue(rng: np.random.Generator) -> pd.DataFrame:
    """A seaside hotel: slow growth, a summer peak and a smaller one in December."""
    months = pd.date_range("2015-01-01", "2025-12-01", freq="MS")
    shape = np.array([0.68, 0.70, 0.82, 0.96, 1.08, 1.26, 1.45, 1.48, 1.14, 0.92, 0.72, 0.86])
    growth = 0.0045 * np.arange(len(months)) + wander(rng, len(months), 0.9, 0.03)
    noise = rng.normal(0, 0.02, len(months))
    revenue = 84_000 * shape[months.month - 1] * np.exp(growth + noise)
    return pd.DataFrame({"month": months, "revenue": revenue.round().astype(int)})


def store_sales(rng: np.random.Generator) -> pd.DataFrame:
    """Six shops, the last newly opened. Promotions are planned two weeks past the last sales."""
    last_sale = pd.Timestamp("2025-11-30")
    shops = {"Airport": 310, "Harbour": 140, "Market": 220, "Old Town": 95, "Station": 400}
    parts = []
    for name, level in (shops | {"University": 120}).items():
        opened = "2024-06-01" if name in shops else "2025-05-01"
        days = pd.date_range(opened, last_sale + pd.Timedelta(days=14))
        week = np.array([0.85, 0.85, 0.9, 1.0, 1.2, 1.4, 0.8]) ** rng.uniform(0.6, 1.3)
        year = 1 + 0.12 * np.sin(2 * np.pi * (days.day_of_year.to_numpy() - 100) / 365.25)
        promo = np.convolve(rng.random(len(days)) < 0.045, np.ones(3))[: len(days)] > 0
        drift = np.exp(wander(rng, len(days), 0.97, 0.05))
        sales = rng.poisson(level * week[days.day_of_week] * year * drift * (1 + 0.4 * promo))
        known = pd.Series(sales, dtype="Int64").mask(days > last_sale)
        columns = {"store": name, "date": days, "sales": known, "promo": promo.astype(int)}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def hourly_load(rng: np.random.Generator) -> pd.DataFrame:
    """A town's electricity demand: two daily peaks, quiet weekends, and a meter outage."""
    hours = pd.date_range("2025-09-01", periods=12 * 7 * 24, freq="h")
    hour, weekend = hours.hour.to_numpy(), hours.day_of_week >= 5

    def peak(centre: np.ndarray | float, width: float) -> np.ndarray:
        return np.exp(-0.5 * ((hour - centre) / width) ** 2)

    day = 0.25 * peak(np.where(weekend, 10, 8), 1.8) + 0.4 * peak(18.5, 2.3) + 0.3 * peak(13, 4.5)
    autumn = 1 + 0.12 * np.linspace(0, 1, len(hours))
    weather = wander(rng, len(hours), 0.98, 0.025) + rng.normal(0, 0.008, len(hours))
    load = 520 * (1 + day * np.where(weekend, 0.65, 1)) * autumn * np.exp(weather)
    load[700:709] = np.nan
    return pd.DataFrame({"time": hours, "load_mw": load.round(1)})


def machine_runs(rng: np.random.Generator) -> pd.DataFrame:
    """Test runs of pumps. A worn bearing rattles in bursts, and a blocked one heats up."""
    parts = []
    for run in range(1, 101):
        fault, severity = rng.choice(["sound", "sound", "bearing", "blocked"]), rng.uniform(0.3, 1)
        phase = np.repeat(["start", "load", "stop"], rng.integers([4, 15, 4], [10, 35, 10]))
        count, loaded = len(phase), phase == "load"
        heat = np.cumsum(loaded * (0.5 + 0.6 * severity * (fault == "blocked")) - 0.1)
        rattle = 2 * severity * (fault == "bearing") * loaded * (rng.random(count) < 0.3)
        life = 900 * (1 - 0.8 * severity * (fault != "sound")) + rng.normal(0, 30)
        columns = {
            "run": f"R{run:03}",
            "minute": np.arange(1, count + 1),
            "temperature": (rng.normal(35, 2) + heat + rng.normal(0, 0.5, count)).round(1),
            "vibration": (1.5 + 0.8 * loaded + rattle + rng.normal(0, 0.3, count)).round(2),
        }
        labels = {"phase": phase, "fault": fault, "hours_left": round(life)}
        parts.append(pd.DataFrame(columns | (labels if run <= 95 else {})))
    return pd.concat(parts).astype({"hours_left": "Int64"})


def machine_states(rng: np.random.Generator) -> pd.DataFrame:
    """Three machines work weekday shifts, are cleaned after each, and now and then break down."""
    hours = pd.date_range("2025-10-06", "2025-11-27 05:00", freq="h")
    hour, workday = hours.hour.to_numpy(), hours.day_of_week < 5
    parts = []
    for machine, (start, stop) in {"lathe": (6, 14), "mill": (8, 18), "press": (6, 22)}.items():
        running = workday & (hour >= start) & (hour < stop)
        down = np.convolve(running & (rng.random(len(hours)) < 0.02), np.ones(3))[: len(hours)] > 0
        cleaning = workday & (hour == stop)
        state = np.select([down, running, cleaning], ["down", "running", "cleaning"], "idle")
        parts.append(pd.DataFrame({"machine": machine, "time": hours, "state": state}))
    return pd.concat(parts)


def finance_export(rng: np.random.Generator) -> pd.DataFrame:
    """A hotel's revenue as its accounts show it: a column for each month, and a row of totals."""
    months = pd.date_range("2021-07-01", "2025-10-01", freq="MS")
    summer = np.cos(2 * np.pi * (months.month.to_numpy() - 7.5) / 12)
    lines = {}
    for name, level, swing in [
        ("Rooms", 180_000, 0.35),
        ("Restaurant", 64_000, 0.2),
        ("Events", 31_000, -0.15),
        ("Spa", 18_000, -0.25),
    ]:
        growth = 0.004 * np.arange(len(months)) + wander(rng, len(months), 0.7, 0.03)
        lines[name] = (level * (1 + swing * summer) * np.exp(growth)).round()
    sheet = pd.DataFrame(lines | {"Total": sum(lines.values())}, months.strftime("%b %Y")).T
    return sheet.map("{:,.0f}".format).rename_axis("Line").reset_index()


def main(folder: Path) -> None:
    samples = [monthly_revenue, store_sales, hourly_load, machine_runs, machine_states]
    samples += [finance_export]
    for index, sample in enumerate(samples):
        frame = sample(np.random.default_rng([SEED, index]))
        frame.to_csv(folder / f"{sample.__name__}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
