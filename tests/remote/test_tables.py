"""Writing to SQLite and PostgreSQL."""

import datetime
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.output.writers import write_table

ROWS = 'select store, forecast from "out" order by 1, 2'


def forecast(value, stores="ab", days=2):
    dates = pd.date_range("2024-01-01", periods=days)
    rows = [(store, date, float(value)) for store in stores for date in dates]
    return pd.DataFrame(rows, columns=["store", "date", "forecast"])


def rows(value, stores="ab", days=2):
    return [(store, value) for store in stores for _ in range(days)]


def test_the_table_holds_what_csv_would_and_only_the_latest_run(db, stores, cli):
    to_table = ["--output", db.url, "--output-table", "out"]
    stores(days=40).to_csv("sales.csv", index=False)
    cli("forecast", "sales.csv", "--horizon", 5, *to_table)
    stores(["north", "=south"], days=50).to_csv("sales.csv", index=False)
    cli("forecast", "sales.csv", "--horizon", 3, *to_table)
    expected = cli("forecast", "sales.csv", "--horizon", 3, "--no-escape").table
    stored = [(store, str(date), *numbers) for store, date, *numbers in db('select * from "out"')]
    assert sorted(stored) == sorted(expected.itertuples(index=False, name=None))


def test_postgresql_gets_dates_and_instants_as_such(postgres, weekly, cli):
    hourly = weekly(48).assign(date=pd.date_range("2024-01-01", periods=48, freq="h", tz="CET"))
    midnight = datetime.datetime(2024, 1, 2, 23, tzinfo=datetime.UTC)
    for frame, first in [(weekly(31), datetime.date(2024, 2, 1)), (hourly, midnight)]:
        frame.to_parquet("a.parquet")
        cli("forecast", "a.parquet", "--output", postgres.url, "--output-table", "out")
        assert postgres('select min(date) from "out"') == [(first,)]


def test_forecasts_that_share_a_table_replace_only_their_own_series(db):
    write_table(forecast(1, "ab"), db.url, table="out", writer="west")
    write_table(forecast(2, "cd"), db.url, table="out", writer="east")
    write_table(forecast(3, "a", days=1), db.url, table="out", writer="west")
    assert db(ROWS) == [("a", 3), *rows(2, "cd")]
    write_table(forecast(4, "c"), db.url, table="out", writer="by hand")
    assert db(ROWS) == [("a", 3), *rows(4, "c"), *rows(2, "d")]
    with pytest.raises(InputError, match="other columns"):
        write_table(forecast(5, "a").assign(lo_90=1.0), db.url, table="out", writer="west")


def test_a_result_with_no_rows_clears_its_own(db):
    write_table(forecast(1, "a"), db.url, table="out", writer="west")
    write_table(forecast(2, "c"), db.url, table="out", writer="east")
    write_table(forecast(1, ""), db.url, table="out", writer="west")
    assert db(ROWS) == rows(2, "c")


def test_data_that_we_stored_is_not_replaced_by_its_forecast(sqlite, stores, cli):
    stores(days=30).to_csv("sales.csv", index=False)
    to_table = ["--output", sqlite.url, "--output-table", "sales"]
    cli("inspect", "sales.csv", *to_table)
    cli("forecast", sqlite.url, "--query", "select * from sales", *to_table, expect=2)
    assert sqlite("select count(value) from sales") == [(90,)]


def test_two_jobs_cannot_write_one_series(db):
    write_table(forecast(1), db.url, table="out", writer="job cpu")
    with pytest.raises(InputError, match="job cpu"):
        write_table(forecast(2), db.url, table="out", writer="job disk")
    assert db(ROWS) == rows(1)


def test_views_and_indexes_last_and_new_columns_remake_the_table(db):
    write_table(forecast(1), db.url, table="out")
    db('create view latest as select * from "out"', 'create index by_store on "out" (store)')
    write_table(forecast(2), db.url, table="out")
    assert db("select sum(forecast) from latest") == [(8,)]
    db("drop index by_store", "drop view latest")
    write_table(forecast(3).assign(lo_90=[1.5, None] * 2), db.url, table="out")
    assert db('select count(*), sum(lo_90) from "out"') == [(4, 3)]


@pytest.mark.parametrize("name", ['a"; drop table sales; --', "Order", "my.plan (100%) :a ü"])
def test_names_and_cells_stay_text(db, name):
    db("create table sales (y int)")
    frame = forecast(1, [name, "it's"]).rename(columns={"store": name})
    write_table(frame, db.url, table=name, writer="a")
    write_table(frame[:2], db.url, table=name, writer="b")
    quoted = '"' + name.replace('"', '""') + '"'
    assert sorted(db(f"select {quoted} from {quoted}")) == sorted([(name,), ("it's",)] * 2)
    assert db("select count(*) from sales") == [(0,)]


def test_a_schema_may_stand_before_the_name(postgres):
    postgres("create schema plans")
    for value in (1, 2):
        write_table(forecast(value), postgres.url, table="plans.out")
    assert postgres("select store, forecast from plans.out order by 1") == rows(2)
    with pytest.raises(InputError, match="63 bytes"):  # PostgreSQL would cut it, to another's name
        write_table(forecast(1), postgres.url, table="ü" * 32)


@pytest.mark.parametrize(
    "statements",
    [
        ["create table mine as select * from ours"],
        ["create view mine as select * from ours"],
        ["alter table ours rename to mine"],
        ["write mine", "drop table mine", "create table mine as select * from ours"],
    ],
)
def test_a_table_that_we_did_not_make_is_refused_before_any_work(db, cli, statements):
    write_table(forecast(1), db.url, table="ours")
    for statement in statements:
        write_table(forecast(9), db.url, table="mine") if statement == "write mine" else db(
            statement
        )
    failure = cli("forecast", "unread.csv", "--output", db.url, "--output-table", "mine", expect=2)
    assert "did not make" in failure.err
    with pytest.raises(InputError, match="did not make"):
        write_table(forecast(2), db.url, table="mine")
    assert db("select store, forecast from mine order by 1") == rows(1)


def test_sqlite_ignores_case_so_another_case_is_the_same_table(sqlite):
    sqlite.store("sales", forecast(1))
    with pytest.raises(InputError, match="did not make"):
        write_table(forecast(2), sqlite.url, table="SALES")


def test_the_url_and_the_table_need_each_other(cli):
    assert "--output-table" in cli("forecast", "a.csv", "-o", "sqlite:///a.db", expect=2).err
    for output in ([], ["--output", "a.db"]):
        assert (
            "sqlite:///" in cli("forecast", "a.csv", *output, "--output-table", "t", expect=2).err
        )


def test_writers_at_once_take_turns(db):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda value: write_table(forecast(value), db.url, table="out"), range(4)))
    assert db(ROWS) in [rows(value) for value in range(4)]


STALLED_WRITER = """
import sys, pandas as pd
from rnnforecast.output import database_table, writers
insert = database_table._Replacement.insert
database_table._Replacement.insert = lambda self: (insert(self), print(flush=True), input())
frame = pd.DataFrame({"store": ["a" * 999] * 5000, "forecast": 2.0})
if sys.argv[2] == "same":
    frame.insert(1, "date", pd.Timestamp("2024-01-01"))
writers.write_table(frame, sys.argv[1], table="out")
"""


@pytest.mark.parametrize(("kind", "columns"), [("sqlite", "other"), ("postgres", "same")])
def test_a_killed_writer_leaves_the_old_rows(request, cli, kind, columns):
    db = request.getfixturevalue(kind)
    write_table(forecast(1), db.url, table="out")
    command = [sys.executable, "-c", STALLED_WRITER, db.url, columns]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        try:
            assert writer.stdout.readline().isspace()
            if kind == "postgres":  # SQLite's readers wait instead
                assert db(ROWS) == rows(1)
        finally:
            writer.kill()
    assert (
        cli(
            "inspect", db.url, "--query", 'select * from "out"', "--target", "forecast", "-o", "-"
        ).table.value.sum()
        == 4
    )
    write_table(forecast(3), db.url, table="out")
    assert db(ROWS) == rows(3)


@pytest.mark.parametrize(("fault", "cause"), [("hang", "no answer"), ("drop", "was lost")])
def test_a_server_that_fails_midway_keeps_the_old_rows(postgres, proxy, impatient, fault, cause):
    write_table(forecast(1), postgres.url, table="out")
    if fault == "hang":
        impatient()
    with pytest.raises(RnnForecastError, match=cause):
        write_table(forecast(2), postgres.at(proxy(postgres.port, fault, b"INSERT")), table="out")
    assert postgres(ROWS) == rows(1)
