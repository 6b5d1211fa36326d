"""Forecasts from a cluster whose workers have no torch are those of one process."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.api.partitioned import forecast_partitions
from rnnforecast.api.prediction import ShippedRun
from rnnforecast.cluster.connection import connected
from rnnforecast.settings.commands import ForecastOptions

NAMES = [f"s{number}" for number in range(12)]


@pytest.fixture(scope="module")
def dask(start_dask):
    return start_dask(torch=False).add_workers(2)


@pytest.fixture
def frame(stores):
    return stores(NAMES, days=60)


def save(frame, layout):
    """In every layout but the last, each series spans files or row groups."""
    Path("data").mkdir()
    if layout == "row groups":
        frame.sort_values("date").to_parquet("data/all.parquet", index=False, row_group_size=100)
    elif layout == "hive":
        frame.to_parquet("data", partition_cols=["store"], max_rows_per_file=40, row_group_size=40)
    elif layout == "a file a day":
        for day, rows in frame.groupby("date"):
            rows.to_csv(f"data/{day:%F}.csv", index=False, date_format="%d/%m/%Y")
    elif layout == "a file a month":
        for month, rows in frame.groupby(frame.date.dt.month):
            rows.sample(frac=1, random_state=0).to_csv(f"data/{month}.csv.gz", index=False)
    elif layout == "json":
        for month, rows in frame.groupby(frame.date.dt.month):
            rows.to_json(f"data/{month}.jsonl", orient="records", lines=True, date_format="iso")
    elif layout == "delta":
        write = pytest.importorskip("deltalake").write_deltalake
        write("data", frame.assign(sales=-frame.sales), partition_by=["store"])
        write("data", frame, partition_by=["store"], mode="overwrite")
    else:
        for store, rows in frame.groupby("store"):
            rows.drop(columns="store").to_csv(f"data/{store}.csv", index=False)


def assert_same(found, expected):
    """To single precision on the scale of the sales, which a matrix product's size can move."""
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3, atol=1e-3)


def compare(cli, dask, *words, rows=200):
    spread = cli(*words, *dask.options, "--partition-rows", rows)
    assert_same(spread.table, cli(*words).table)
    return spread


@pytest.mark.parametrize(
    "layout",
    ["row groups", "hive", "a file a day", "a file a month", "json", "delta", "a file a series"],
)
def test_any_layout_gives_the_forecasts_of_one_process(cli, dask, frame, layout):
    save(frame, layout)
    run = compare(cli, dask, "forecast", "data")
    assert len(run.table) == 12 * 14 and run.err.count("Frequency: daily") == 1
    assert list(Path().iterdir()) == [Path("data")]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--origin common",
        "--absent zero",
        "--absent last",
        "--inactive-after 7d",
        "--until 2024-02-20",
    ],
)
def test_a_partition_knows_the_times_of_the_others(cli, dask, frame, options):
    early = frame.store.isin(NAMES[:6]) & (frame.date > "2024-02-15")
    absent = frame.store.isin(NAMES[3:9]) & (frame.date == "2024-02-10")
    save(frame[~early & ~absent], "a file a month")
    compare(cli, dask, "forecast", "data", *options.split(), rows=40)


def test_a_target_that_one_partition_lacks_keeps_its_column(cli, dask, frame):
    save(frame.assign(cost=frame.sales.where(frame.store == "s3") / 2), "row groups")
    compare(cli, dask, "forecast", "data", "--target", "sales", "--target", "cost")


def test_train_takes_a_bounded_sample_and_predict_covers_every_series(cli, dask, frame):
    save(frame, "a file a month")
    run = cli("train", "data", "--steps", 2, "--sample-rows", 250, *dask.options)
    assert "4 whole series, with 240 of the 720 rows" in run.err
    assert rnnforecast.load("model.rnnf").rows == 240
    assert set(compare(cli, dask, "predict", "--horizon", 3).table.store) == set(NAMES)


def test_a_model_with_drivers_predicts_as_in_one_process(cli, dask, frame):
    promo = np.random.default_rng(0).random(len(frame)) < 0.2
    sales = (frame.sales * (1 + promo)).where(frame.date < "2024-02-27")
    save(frame.assign(sales=sales, promo=promo.astype(int)), "row groups")
    assert '"promo" (known ahead' in cli("forecast", "data", *dask.options, expect=2).err
    compare(cli, dask, "forecast", "data", "--future", "none", "--target", "sales")
    cli("train", "data", "--future", "promo", "--horizon", 3, "--steps", 0)
    assert "Warning" not in compare(cli, dask, "predict").err


def test_events_and_a_column_of_countries_reach_every_partition(cli, dask, frame):
    days = pd.date_range("2024-01-04", "2024-03-10", freq="9D")
    events = pd.DataFrame(
        [(name, day) for name in NAMES[:8] for day in days], columns=["store", "start"]
    )
    events = events.assign(end=events.start, event="fair")
    events.to_csv("events.csv", index=False)
    is_fair = frame.store.isin(NAMES[:8]) & frame.date.isin(days)
    country = np.where(frame.store.isin(NAMES[::2]), "US", "DE")
    save(frame.assign(sales=frame.sales * (1 + is_fair), country=country), "a file a month")
    cli(
        "train",
        "data",
        "--events",
        "events.csv",
        "--holidays",
        "country",
        "--steps",
        0,
        *dask.options,
    )
    table = compare(cli, dask, "predict").table.set_index(["store", "date"]).forecast
    assert table["s0", "2024-03-07"] > 1.5 * table["s0", "2024-03-14"]
    few = {"events": events[events.store != "s0"]}
    spread = rnnforecast.predict("model.rnnf", scheduler=dask.address, partition_rows=200, **few)
    assert_same(spread, rnnforecast.predict("model.rnnf", **few))


def test_the_offers_of_other_series_are_not_left_to_a_partition(cli, dask, frame):
    promo = np.random.default_rng(0).random(len(frame)) < 0.3
    others = pd.Series(promo).groupby(frame.date).transform("sum") - promo
    sales = (frame.sales * (1 + promo) * 0.9**others).where(frame.date < "2024-02-27")
    save(frame.assign(sales=sales, promo=promo.astype(int)), "row groups")
    words = ["train", "data", "--future", "promo", "--horizon", 3, "--steps", 0]
    cli(*words)
    assert '"promo of other series", which needs all' in cli("predict", *dask.options, expect=2).err
    cli(*words, *dask.options)
    compare(cli, dask, "predict")


def test_thresholds_come_from_a_column(cli, dask, frame):
    save(frame.assign(limit=np.where(frame.store == "s7", 1, 10_000)), "row groups")
    words = ["forecast", "data", "--alert-above", "limit"]
    spread = cli(*words, *dask.options, "--partition-rows", 200, expect=4)
    assert "s7 is already above 1" in spread.err
    assert_same(spread.table, cli(*words, expect=4).table)


def test_a_date_is_a_horizon_and_a_database_takes_the_table(cli, dask, frame):
    save(frame[:-3], "row groups")
    words = ["forecast", "data", "--horizon", "2024-03-03"]
    expected = compare(cli, dask, *words).table
    cli(*words, *dask.options, "--output", "sqlite:///out.db", "--output-table", "plan")
    with closing(sqlite3.connect("out.db")) as database:
        found = pd.read_sql("SELECT forecast FROM plan", database).forecast
    np.testing.assert_allclose(found.sort_values(), expected.forecast.sort_values(), rtol=1e-4)
    assert len(found) == 12 * 3 + 3


@pytest.mark.parametrize(("output", "read"), [("out", pd.read_parquet), ("out/*.csv", pd.read_csv)])
def test_a_folder_of_parts_is_replaced_whole(cli, dask, frame, output, read):
    save(frame, "row groups")
    for rows, count in ((1, 12), (400, 2)):
        cli("forecast", "data", *dask.options, "--partition-rows", rows, "--output", output)
        parts = sorted(Path("out").glob("part-*"))
        assert len(parts) == count == len(list(Path("out").iterdir())) - 1
    found = pd.concat(map(read, parts)).astype({"date": "M8[s]"})
    expected = rnnforecast.forecast("data").astype({"date": "M8[s]"})
    assert_same(*(table.set_index(["store", "date"]).sort_index() for table in (found, expected)))


def test_a_bad_row_is_cited_by_its_file_and_line_and_the_last_output_stays(cli, dask, frame):
    save(frame, "a file a day")
    words = ["forecast", "data", *dask.options, "--partition-rows", 100, "--output", "out"]
    cli(*words)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with Path("data/2024-02-03.csv").open("a") as file:
        file.write("s5,03/02/2024,1\n")
    assert "line 14 of data/2024-02-03.csv" in cli(*words, expect=2).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    assert sorted(Path().iterdir()) == [Path("data"), Path("out")]


def test_stale_data_writes_nothing_and_an_alert_writes_first(cli, dask, frame):
    save(frame, "row groups")
    words = ["forecast", "data", *dask.options, "--partition-rows", 200, "--output", "out"]
    assert "2024-02-29" in cli(*words, "--max-age", "2d", expect=4).err
    assert not Path("out").exists()
    assert "s0 is already below 110" in cli(*words, "--alert-below", 110, expect=4).err
    assert len(pd.read_parquet("out")) == 12 * 14


def test_a_partition_of_dead_series_is_only_a_warning(cli, dask, frame):
    frame["date"] += pd.Timestamp.now().normalize() - frame.date.max()
    save(frame[(frame.store == "s0") | (frame.index % 60 < 50)], "row groups")
    run = compare(cli, dask, "forecast", "data", "--max-age", "3d", rows=1)
    assert "[stale-series]: At least 11 series" in run.err


@pytest.mark.parametrize("stage", ["Reading", "Forecasting"])
def test_a_worker_killed_midway_changes_nothing(dask, stores, stage):
    save(stores([f"s{number}" for number in range(30)], days=60), "row groups")
    killed_at = []

    def progress(now, done):
        if now == stage and not killed_at:
            killed_at.append(done)
            dask.kill_a_worker()

    options = ForecastOptions.of(scheduler=dask.address, partition_rows=100)
    try:
        result = forecast_partitions(ShippedRun("data", options), progress=progress)
    finally:
        dask.add_workers(1)
    assert np.all(np.array(killed_at) < 0.1) and killed_at
    assert_same(result.table, rnnforecast.forecast("data"))


def test_a_worker_that_lacks_a_library_is_named_with_it(dask):
    with connected(dask.address) as cluster, pytest.raises(rnnforecast.InputError, match="torch"):
        list(cluster(__import__, ["torch"]))
