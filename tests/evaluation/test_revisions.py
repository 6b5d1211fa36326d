"""`compare`."""

import json
from pathlib import Path

import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.output.writers import write_table


def forecast(start, freq="D", **series):
    return pd.concat(
        pd.DataFrame({"store": name, "date": pd.date_range(start, periods=len(values), freq=freq)})
        .assign(forecast=values)
        for name, values in series.items()
    ).reset_index(drop=True)  # fmt: skip


OLD = forecast("2025-01-01", a=[1, 2, 3.0], b=[10, 20, 30.0], c=[5, 5, 5.0], gone=[7, 7, 7.0])
NEW = forecast("2025-01-02", a=[4, 4, 99.0], b=[15, 25, 99.0], c=[5, 5, 99.0], fresh=[1, 2, 3.0])


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx", "new.parquet", "new.json"])
def test_changes_over_the_shared_times_come_largest_first(cli, name):
    OLD.to_csv("old.csv", index=False)
    write_table(NEW, name)
    found = json.loads(cli("compare", "old.csv", name, "--json").out)
    changes = [(entry["ids"], entry["change"]) for entry in found["by_series"]]
    assert changes == [({"store": "b"}, -10), ({"store": "a"}, 3), ({"store": "c"}, 0)]
    assert (found["first_time"], found["last_time"]) == ("2025-01-02", "2025-01-03")
    assert [(total["old"], total["new"]) for total in found["totals"]] == [(65, 58)]
    assert [(entry["series"], entry["new"]) for entry in found["added"]] == [("fresh", 3)]
    assert [(entry["series"], entry["old"]) for entry in found["removed"]] == [("gone", 14)]


def test_the_terminal_and_the_table_name_what_came_and_went(cli):
    OLD.to_csv("old.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    out = cli("compare", "old.csv", "new.csv", "--output", "changes.csv").out
    assert "-20.0%" in out and 'Added: "fresh"' in out and 'Removed: "gone"' in out
    table = pd.read_csv("changes.csv")
    assert table.store.tolist() == ["(all)", "b", "a", "c", "fresh", "gone"]
    assert table.status.tolist() == ["total", "both", "both", "both", "added", "removed"]


def test_the_year_is_compared_as_more_of_it_is_booked(weekly):
    old, new = (
        rnnforecast.forecast(weekly(days), total_per="month", horizon="2024-04")
        for days in (95, 110)
    )
    [entry] = rnnforecast.compare(old, new).summary["by_series"]
    assert entry["change"] == pytest.approx(new.forecast[0] - old.forecast[0])


def test_a_files_own_totals_are_kept_apart_from_its_series():
    old, new = (forecast("2025-01-01", **{"(all)": [x + 1], "a": [x], "b": [1.0]}) for x in (1, 5))
    summary = rnnforecast.compare(old, new).summary
    assert [entry["series"] for entry in summary["by_series"]] == ["a", "b"]
    assert [entry["change"] for entry in summary["totals"]] == [4]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (forecast("2026-01-01", a=[1, 2.0]), "nothing in common: one is for 2025-01-01 to"),
        (forecast("2025-01-01", z=[1, 2.0]), 'nothing in common: their series differ.*"z"'),
        (NEW.rename(columns={"store": "item"}), "no series in common"),
        (forecast("2025-01-01", "MS", a=[1, 2, 3.0]), "different frequencies"),
        (NEW.assign(to=NEW.date), "totals for periods"),
        (pd.concat([NEW, NEW.assign(forecast=0)]), "a second forecast"),
        (NEW.rename(columns={"forecast": "sales"}), "is not a forecast"),
    ],
)
def test_what_cannot_be_compared_is_refused(new, words):
    with pytest.raises(InputError, match=words):
        rnnforecast.compare(OLD, new)


def test_a_refusal_writes_nothing(cli):
    OLD.to_csv("old.csv", index=False)
    forecast("2026-01-01", a=[1.0]).to_csv("new.csv", index=False)
    cli("compare", "old.csv", "new.csv", "--output", "changes.csv", expect=2)
    assert not Path("changes.csv").exists()
