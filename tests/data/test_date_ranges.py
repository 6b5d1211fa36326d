from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.data.date_ranges import SeriesSelector, read_date_ranges
from rnnforecast.errors import InputError
from rnnforecast.settings.reading import ReadSettings


@pytest.fixture(scope="module")
def panel(stores):
    data = stores(["north", "=south", "east"], days=20)
    data["size"] = data.store.map({"north": "big", "=south": "small", "east": "big"})
    return read(data, ReadSettings(id=("store",), static=("size",))).panel


def ranges(panel, *lines, style=None):
    Path("rows.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return read_date_ranges("rows.csv", panel.calendar, style, option="--adjust")


def texts(wall):
    return pd.to_datetime(wall, unit="us").strftime("%F %H:%M").tolist()


@pytest.mark.parametrize(
    ("row", "style", "first", "last"),
    [
        ("2025-03-01,2025-03-04", None, "2025-03-01 00:00", "2025-03-04 23:59"),
        ("2025-03-01 08:00,2025-03-04 00:00", None, "2025-03-01 08:00", "2025-03-04 00:00"),
        ("2024-02,2024-02", None, "2024-02-01 00:00", "2024-02-29 23:59"),
        ("Mar 2025,2025Q2", None, "2025-03-01 00:00", "2025-06-30 23:59"),
        ("2025-W05,2025-W06", None, "2025-01-27 00:00", "2025-02-09 23:59"),
        ("2025H1,2025H1", None, "2025-01-01 00:00", "2025-06-30 23:59"),
        ("2025M02,2025M03", None, "2025-02-01 00:00", "2025-03-31 23:59"),
        ("FY2025,FY2025", None, "2025-01-01 00:00", "2025-12-31 23:59"),
        ("März 2025,août 2025", None, "2025-03-01 00:00", "2025-08-31 23:59"),
        ("1 Mar 2025,4 März 2025", None, "2025-03-01 00:00", "2025-03-04 23:59"),
        ("2025,2025", None, "2025-01-01 00:00", "2025-12-31 23:59"),
        ("03/04/2025,22/04/2025", None, "2025-04-03 00:00", "2025-04-22 23:59"),
        ("03/04/2025,05/04/2025", "month-first", "2025-03-04 00:00", "2025-05-04 23:59"),
    ],
)
def test_a_range_runs_to_the_end_of_what_it_names(panel, row, style, first, last):
    found = ranges(panel, "start,end", row, style=style)
    assert (texts(found.first), texts(found.last)) == ([first], [last])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("03/04/2025,05/04/2025", "day or the month first"),
        ("2025-03-04,2025-03-01", "line 2 ends .* before it starts"),
        ("2025-03-04,soon", 'column "end": line 2 is "soon"'),
        ("2025-02-30,2025-03-01", 'column "start": line 2'),
    ],
)
def test_doubtful_dates_are_refused_with_their_line(panel, row, words):
    with pytest.raises(InputError, match=words):
        ranges(panel, "start,end,reason", f"{row},works")


def test_rows_name_series_by_id_or_attribute_and_a_blank_means_all(panel):
    keys = ["NORTH,", "'=south,", ",big", ",", "north,small", "nroth,"]
    table = ranges(
        panel, "Store,size,start,end", *(f"{k},2025-01-01,2025-01-02" for k in keys)
    ).table
    selector = SeriesSelector(table, panel, ())
    found = [{panel.name(index) for index in selector.series(row)} for row in range(4)]
    assert found == [{"north"}, {"=south"}, {"north", "east"}, {"north", "=south", "east"}]
    with pytest.raises(InputError, match=r"line 6 names .* no such series"):
        selector.series(4)
    with pytest.raises(InputError, match=r'line 7 is "nroth".*Did you mean "north"'):
        selector.series(5)


def test_a_column_that_may_be_a_misspelt_id_is_refused(panel):
    table = ranges(panel, "stroe,start,end", "north,2025-01-01,2025-01-02").table
    with pytest.raises(InputError, match=r'no such id. Did you mean "store"'):
        SeriesSelector(table, panel, ())
    table = ranges(panel, "store,start,end,author", "north,2025-01-01,2025-01-02,finance").table
    assert len(SeriesSelector(table, panel, ()).series(0)) == 1
