import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len
from rich.console import Console

from rnnforecast.output.forecast_view import show_forecast
from rnnforecast.output.overview import Overview
from rnnforecast.output.terminal_chart import forecast_chart, history_chart
from rnnforecast.output.text import number, printable

nan = np.nan


def drawn(chart):
    """The rows of the plotting area, top first."""
    rows = [line.replace("┤", "│") for line in chart.plain.splitlines()]
    return [row.split("│")[1] for row in rows if "│" in row]


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (1234567.8, 0, "1,234,568"),
        (0.012345, 0, "0.0123"),
        (5, 20, "5.0"),
        (1e12 + 0.25, 1, "1,000,000,000,000.25"),
        (1.2345e-11, 0, "1.23e-11"),
        (0, 0, "0"),
        (None, 0, "-"),
    ],
)
def test_numbers_are_shown_with_the_digits_that_matter(value, spread, text):
    assert number(value, spread=spread) == text


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[2J\rb é") == r"a\x1b[2J\rb é"


def test_a_rising_line_runs_from_bottom_left_to_top_right(make_panel):
    rows = drawn(history_chart(Console(width=40), make_panel(np.arange(50.0)), 0))
    starts = [len(row) - len(row.lstrip()) for row in rows]
    assert starts == sorted(starts, reverse=True) and starts[-1] == 0
    assert rows[0][-1] != " "


def test_a_gap_breaks_the_line(make_panel):
    rows = drawn(history_chart(Console(width=40), make_panel([1, 2, 1, *[nan] * 6, 2, 1, 2]), 0))
    assert {row[len(row) // 2] for row in rows} == {" "}


def test_one_spike_in_a_long_series_is_not_lost(make_panel):
    values = np.zeros(100_000)
    values[31_337] = 1
    assert len(drawn(history_chart(Console(width=40), make_panel(values), 0))[0].strip()) == 1


def test_intervals_are_shaded_only_after_the_history(make_panel):
    bands = {80: (np.full(10, 4.0), np.full(10, 6.0)), 95: (np.zeros(10), np.full(10, 10.0))}
    console = Console(width=60, color_system=None)
    panel, point = make_panel([5.0] * 30), np.full(10, 5.0)
    rows = drawn(forecast_chart(console, panel, 0, point, bands, shown=30, height=14))
    assert not {"░", "▒"} & {cell for row in rows for cell in row[: len(row) * 2 // 3]}
    assert (rows[1][-1], rows[-2][-1]) == ("░", "░") and "▒" in {row[-1] for row in rows}


@pytest.mark.parametrize("values", [[7], [0, 0, 0], [1, nan], [nan, nan], [1e12, 1e12 + 1]])
@pytest.mark.parametrize("width", [40, 200])
def test_degenerate_series_still_fit_the_screen(make_panel, values, width):
    chart = history_chart(Console(width=width), make_panel(values), 0)
    assert 0 < max(map(cell_len, chart.plain.splitlines())) <= width


def test_users_text_is_not_markup_and_what_is_left_out_is_said(predicted, stores, capsys):
    show_forecast(predicted(stores(["[bold]a[/bold]", "b\x1b[2Jb", "c:smile:", "d"], days=10)))
    out = capsys.readouterr().out
    assert "[bold]a[/bold]" in out and "c:smile:" in out and "\x1b[2J" not in out
    assert "all 12 rows" in out


def test_the_view_ends_with_the_total_and_the_largest_series(cli, stores, monkeypatch):
    data = stores([f"shop {letter}" for letter in "abcdefghijkl"], days=400)
    data.loc[data.date > "2024-06-01", "sales"] *= 1.5
    data.to_csv("sales.csv", index=False)
    table = cli("forecast", "sales.csv").table
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    out = cli("forecast", "sales.csv").out
    assert re.findall(r"shop \w", out)[:5] == ["shop l", "shop k", "shop j", "shop l", "shop k"]
    total, change = re.search(
        r"Total\D+([\d,]+).*\+([\d.]+)%", re.sub(r"\x1b.*?m", "", out)
    ).groups()
    year_before = data[data.date.isin(pd.to_datetime(table.date) - pd.Timedelta(weeks=52))]
    assert float(total.replace(",", "")) == pytest.approx(table.forecast.sum(), abs=1)
    expected = 100 * (table.forecast.sum() / year_before.sales.sum() - 1)
    assert float(change) == pytest.approx(expected, abs=0.06)
    assert "the 9 largest of 12 series" in out


def test_readings_such_as_prices_are_averaged_and_not_added(predicted, stores, capsys):
    show_forecast(predicted(stores(days=10).rename(columns={"sales": "price"})))
    out = capsys.readouterr().out
    assert "The average over the next 3 days" in out and "Total" not in out


def test_series_that_have_closed_do_not_head_the_view(predicted, stores, capsys):
    frame = stores(["closed", "east", "north", "west"], days=60)
    early = frame.date < frame.date.unique()[10]
    show_forecast(predicted(frame[(frame.store != "closed") | early]))
    out = capsys.readouterr().out
    assert "west" in out and "Total" in out and "closed" not in out


@pytest.mark.parametrize(("gappy", "expected"), [(1, 0.5), (3, np.nan)])
def test_an_outage_last_year_is_not_taken_for_growth(predicted, gappy, expected):
    days = pd.date_range("2024-01-01", periods=400)
    frame = pd.concat(pd.DataFrame({"shop": shop, "day": days, "sales": 10.0}) for shop in "abcdef")
    outage = frame.shop.isin(list("abc"[:gappy])) & frame.day.between("2024-02-01", "2024-02-20")
    result = predicted(frame.assign(sales=frame.sales.mask(outage)), point=(15.0, 15.0, 15.0))
    assert Overview(result).changes[0, 0] == pytest.approx(expected, nan_ok=True)


def test_a_sum_of_medians_is_not_taken_for_a_fall(predicted, stores):
    result = predicted(stores(["east"], days=20).assign(sales=10.0), point=(6.0, 6.0, 6.0))
    for mean, change in ((6.0, -0.4), (10.0, np.nan)):
        made = replace(result, forecast=replace(result.forecast, mean=np.full((1, 3), mean)))
        assert Overview(made).changes[0, 0] == pytest.approx(change, nan_ok=True)
