"""Reading from SQLite and PostgreSQL."""

import sys
from pathlib import Path

import numpy as np
import pytest

from rnnforecast.data import read
from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.remote import database
from rnnforecast.settings.reading import ReadSettings

ALL = "select * from sales"


@pytest.fixture
def sales(stores):
    return stores(days=20)


def query(url, sql, **options):
    return read(url, ReadSettings(query=sql, **options))


def test_a_query_gives_what_the_same_rows_give_as_a_frame(db, sales, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 7)
    db.store("sales", sales)
    sql = "-- two stores\nselect * from sales where store like '%th' and store <> ':a;';"
    found, expected = query(db.url, sql), read(sales[sales.store != "east"], ReadSettings())
    assert found.panel.values.tolist() == expected.panel.values.tolist()
    assert found.panel.ids["store"].tolist() == ["north", "south"]
    assert found.panel.calendar.text(found.panel.starts[0]) == "2024-01-01"


@pytest.mark.parametrize("odd", ["null", "'n/a'"])
def test_sqlite_cells_may_change_type_from_row_to_row(sqlite, monkeypatch, odd):
    monkeypatch.setattr(database, "BATCH_ROWS", 2)
    cells = ["1", "2", odd, odd, "1.125", "2", "3", "4"]
    rows = ", ".join(f"('2024-01-0{day}', '1,5 l', {y})" for day, y in enumerate(cells, 1))
    sqlite("create table sales (date, size, y)", f"insert into sales values {rows}")
    values = query(sqlite.url, ALL).panel.values
    np.testing.assert_array_equal(values, [1, 2, np.nan, np.nan, 1.125, 2, 3, 4])


def test_postgresql_types_are_kept(postgres):
    sql = """select md5('a')::uuid as host, '{"a": 1}'::jsonb as tags, array[1] as list,
        timestamptz '2024-01-01 00:00+01' + n * interval '1 hour' as time,
        (1 + n / 8.0)::numeric(6, 3) as kg, n * n * interval '1.5 seconds' as wait
        from generate_series(0, 5) n"""
    panel = query(postgres.url, sql, id="host", target=("kg", "wait")).panel
    assert panel.values.tolist() == [1 + n / 8 for n in range(6)] + [1.5 * n * n for n in range(6)]
    assert panel.ids["host"][0] == "0cc175b9-c0f1-b6a8-31c3-99e269772661"
    assert panel.calendar.text(panel.starts[0]) == "2023-12-31T23:00:00+00:00"


def test_reading_changes_nothing(db, sales):
    db.store("sales", sales)
    writes = [
        "delete from sales returning *",
        "select * from sales; delete from sales",
        "select * from sales; commit; drop table sales",
        "with gone as (delete from sales returning *) select * from gone",
        "with one as (select 1) delete from sales returning *",
        "vacuum into 'copy.db'",
    ]
    for sql in writes:
        with pytest.raises(InputError):
            query(db.url, sql)
    assert db("select count(*) from sales") == [(60,)] and not Path("copy.db").exists()


def test_a_function_cannot_write_either(postgres):
    postgres("create sequence numbers")
    with pytest.raises(InputError, match="read-only"):
        query(postgres.url, "select nextval('numbers')")


def test_mistakes_are_named(db, sales, cli):
    db.store("sales", sales)
    assert "--query" in cli("inspect", db.url, expect=2).err
    assert "salse" in cli("inspect", db.url, "--query", "select * from salse", expect=2).err
    assert "no rows" in cli("inspect", db.url, "--query", f"{ALL} where 1 = 0", expect=2).err


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        ("sqlite:///typo.db", "no file"),
        ("sqlite://shop.db", "three slashes"),
        ("shop.db", "sqlite:///shop.db"),
        ("sales.csv", "not one"),
        ("sqlite:///sales.csv", "not a database"),
        ("postgresq://127.0.0.1/shop", "spelling"),
        ("postgresql://127.0.0.1:port/shop", "not a URL"),
    ],
)
def test_a_wrong_name_gets_advice_and_makes_no_file(sqlite, sales, cli, data, advice):
    sqlite.store("sales", sales)
    sales.to_csv("sales.csv")
    assert advice in cli("inspect", data, "--query", ALL, expect=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["sales.csv", "shop.db"]


@pytest.mark.parametrize(
    ("scheme", "module", "command"),
    [
        ("sqlite", "sqlalchemy", "[sql]"),
        ("postgres", "psycopg", "[postgres]"),
        ("mysql+pymysql", "pymysql", "pip install pymysql"),
    ],
)
def test_a_missing_driver_gives_its_install_command(
    cli, monkeypatch, closed_port, scheme, module, command
):
    monkeypatch.setitem(sys.modules, module, None)
    url = "sqlite:///shop.db" if scheme == "sqlite" else f"{scheme}://127.0.0.1:{closed_port}/shop"
    assert command in cli("inspect", url, "--query", ALL, expect=2).err


def test_a_model_reads_its_query_again_from_any_folder_or_else_a_file(
    sqlite, stores, cli, monkeypatch
):
    sqlite.store("sales", stores())
    cli("train", sqlite.url, "--query", f"{ALL} where store <> 'east'", "--steps", 1)
    sqlite("delete from sales where date >= '2024-04-01'")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    table = cli("predict", "--model", "../model.rnnf").table
    assert ({*table.store}, table.date.min()) == ({"north", "south"}, "2024-04-01")
    stores().to_csv("new.csv", index=False)
    assert cli("predict", "new.csv", "--model", "../model.rnnf").table.store.nunique() == 3
    cli("predict", "new.csv", "--model", "../model.rnnf", "--query", ALL, expect=2)


def test_a_slow_query_stops_at_the_timeout(db, cli):
    Path("shop.db").touch()
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    failure = cli("inspect", db.url, "--query", endless, "--query-timeout", "200ms", expect=1)
    assert "0.2 s" in failure.err and "--query-timeout" in failure.err


@pytest.mark.parametrize(
    ("fault", "marker", "cause"),
    [
        ("down", b"", "cannot connect"),
        ("hang", b"", "no answer"),
        ("drop", b"", "cannot connect"),
        ("hang", b"south", "no answer"),
        ("drop", b"south", "connection was lost"),
    ],
)
def test_a_failing_server_gives_an_error_and_never_part_of_the_rows(
    postgres, sales, proxy, closed_port, impatient, monkeypatch, fault, marker, cause
):
    monkeypatch.setattr(database, "BATCH_ROWS", 10)
    postgres.store("sales", sales)
    port = closed_port if fault == "down" else proxy(postgres.port, fault, marker)
    if (fault, marker) == ("hang", b""):
        impatient()
    with pytest.raises(RnnForecastError, match=cause) as failure:
        query(postgres.at(port), ALL, query_timeout="1s" if fault == "hang" else "60s")
    assert failure.value.exit_code == 1 and postgres.password not in str(failure.value)
