import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import rnnforecast
from rnnforecast.api.prediction import ShippedRun
from rnnforecast.errors import InputError
from rnnforecast.notices import collected
from rnnforecast.output.charts.series import draw_forecast, draw_history
from rnnforecast.output.selection import series_to_draw
from rnnforecast.settings.commands import ForecastOptions


def words_of(path):
    return ["".join(text.itertext()) for text in ET.parse(path).iterfind(".//{*}text")]


def test_a_fan_chart_draws_the_numbers_of_the_table(weekly):
    result, axes = ShippedRun(weekly(), ForecastOptions.of(level=90)).perform(), Figure().subplots()
    draw_forecast(result, axes, 0)
    table, lines = result.table, {line.get_label(): line for line in axes.lines}
    np.testing.assert_array_equal(lines["Actual"].get_ydata(), weekly().sales[-56:])
    np.testing.assert_array_equal(lines["Forecast"].get_xdata()[1:], table.date)
    np.testing.assert_allclose(lines["Forecast"].get_ydata()[1:], table.forecast, rtol=1e-5)
    [band] = axes.collections
    edge = band.get_paths()[0].vertices[:, 1]
    assert (edge.min(), edge.max()) == pytest.approx((table.lo_90.min(), table.hi_90.max()), 1e-5)


def test_a_long_history_is_thinned_without_losing_a_spike_or_a_gap(make_panel):
    values = np.zeros(50_000)
    values[12_345], values[30_000:31_000] = 9, np.nan
    axes = Figure().subplots()
    draw_history(make_panel(values), axes, 0)
    drawn = axes.lines[0].get_ydata()
    assert len(drawn) < 2000
    assert np.nanmax(drawn) == 9
    assert np.isnan(drawn).any()


def test_of_many_series_the_largest_are_drawn_unless_some_are_named(make_panel):
    panel = make_panel(*([level] * 3 for level in (1, 8, -9, 2, 7, 6, 5, 4)))
    assert series_to_draw(panel) == [2, 1, 4, 5, 6, 7]
    one_closed = panel.head(np.array([3, 3, 2, 3, 3, 3, 3, 3]))
    assert series_to_draw(one_closed) == [1, 4, 5, 6, 7, 3]
    assert series_to_draw(panel, ["s3", "s0"]) == [3, 0]
    with pytest.raises(InputError, match='no series "s33"'):
        series_to_draw(panel, ["s33"])


def test_names_stay_text_in_an_svg(stores):
    names = ["<script>a & b</script>", r"$5 to $\frac9", "東京 Москва"]
    rnnforecast.forecast(stores(names), plot="chart.svg")
    assert set(names) < set(words_of("chart.svg"))


def test_a_png_warns_only_of_characters_that_no_font_has(weekly):
    with collected(forward=False) as notices:
        rnnforecast.forecast(weekly().rename(columns={"sales": "Цена\u0378"}), plot="chart.png")
    [warning] = (notice.message for notice in notices if notice.code == "missing-font")
    assert 'has "\u0378"' in warning
    assert imread("chart.png").shape[:2] == (660, 1500)


def test_each_command_draws_its_own_chart(cli, weekly):
    weekly().to_csv("sales.csv", index=False)
    rnnforecast.train("sales.csv", model="model.rnnf", steps=0, until="2024-04-15")
    for words, title in [
        ("inspect sales.csv", "History of sales"),
        ("predict -o forecast.csv", "Forecast of sales"),
        ("score forecast.csv sales.csv", "Past forecasts of sales"),
        ("backtest sales.csv --refit never", "Past forecasts of sales"),
        ("diagnose", "Gradient through the recurrence"),
    ]:
        cli(*words.split(), "--plot", path := f"{words.split()[0]}.svg")
        assert title in words_of(path)


def test_states_are_drawn_under_their_names(cli):
    states = np.resize(["on", "on", "<off>"], 60)
    pd.DataFrame({"step": range(60), "state": states}).to_csv("states.csv", index=False)
    options = ("states.csv", "--target", "state", "--hidden", 8, "--steps", 4, "--horizon", 3)
    cli("train", *options)
    cli("predict", "--plot", "next.svg")
    cli("backtest", *options, "--folds", 1, "--plot", "past.svg")
    assert {"on", "<off>", "Forecast of state"} < set(words_of("next.svg"))
    assert {"on", "<off>", "Past forecasts of state"} < set(words_of("past.svg"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"plot": "chart.jpg"}, ".png or .svg"), ({"plot_series": "north"}, "Add --plot FILE")],
)
def test_a_chart_that_cannot_be_drawn_is_refused(stores, options, message):
    with pytest.raises(InputError, match=message):
        rnnforecast.forecast(stores(), **options)
    assert not list(Path().iterdir())
