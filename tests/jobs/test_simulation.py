"""Sixty nights, with a new regime from night 30. `pytest -s` prints them."""

import shutil

import numpy as np
import pandas as pd

import rnnforecast

HISTORY, NIGHTS, CHANGE, HORIZON, KEEP = 90, 60, 30, 7, 20
SETTINGS = f"""horizon = {HORIZON}\nfuture = "promo"\nlookback = 56\nsteps = 4\nthreads = 1
keep = {KEEP}\nretrain_after = "never"\n"""


def sales():
    """Eight stores, which begin to run promotions that lift sales by half."""
    random, day = np.random.default_rng(0), np.arange(HISTORY + NIGHTS + HORIZON)
    promo = (random.random((8, len(day))) < 0.3) & (day >= HISTORY + CHANGE - 1)
    usual = 100 + np.array([0, 5, 10, 5, 20, -25, -15])[day % 7] + random.normal(0, 2, promo.shape)
    index = [list("abcdefgh"), pd.date_range("2024-01-01", periods=len(day))]
    return pd.DataFrame(
        {"sales": (usual * (1 + promo / 2)).ravel(), "promo": promo.ravel().astype(int)},
        pd.MultiIndex.from_product(index, names=["store", "date"]),
    )


def test_a_new_regime_is_noticed_and_learned_within_a_bounded_disk(project):
    project.configure(defaults=SETTINGS)
    truth, rows = sales(), []
    day = truth.groupby("store").cumcount()

    def error(table):
        forecast = table.astype({"date": "M8[s]"}).set_index(["store", "date"]).forecast
        return (forecast - truth.sales[forecast.index]).abs().mean()

    for night in range(1, NIGHTS + 1):
        known = truth.assign(sales=truth.sales.where(day < HISTORY + night))
        known[day < HISTORY + night + HORIZON].to_csv("sales.csv")
        outcome = project.night(night)
        if night == 1:
            shutil.copy("sales.rnnf", "first.rnnf")
        sizes = [p.stat().st_size for p in project.folder.iterdir() if p.suffix != ".rnnf"]
        rows.append(
            {"night": night, "mae": error(pd.read_csv(outcome.output)), "bytes": sum(sizes)}
            | {"action": outcome.action, "why": outcome.why}
        )
    nights = pd.DataFrame(rows).set_index("night")
    unretrained = error(rnnforecast.predict("first.rnnf"))
    print(nights.to_string(), f"\nThe first model's MAE on the last night: {unretrained:.1f}")

    retrained = nights[nights.action != "reused"].drop(1)
    assert CHANGE <= retrained.index[0] <= CHANGE + 7 and retrained.why.str.contains("drift").all()
    assert "replaced" in set(retrained.action) and len(retrained) <= 3
    before, after = nights.mae.loc[: CHANGE - HORIZON - 1].mean(), nights.mae.tail(10).mean()
    assert nights.mae[CHANGE] > 3 * before and after < 1.5 * before and unretrained > 3 * after
    assert nights.bytes.tail(10).max() < 1.3 * nights.bytes[KEEP + 2]
    assert len(list(project.folder.glob("sales*.rnnf"))) == 2
    assert project.sql("SELECT count(*) FROM forecasts UNION SELECT count(*) FROM runs") == [
        (KEEP,)
    ]
