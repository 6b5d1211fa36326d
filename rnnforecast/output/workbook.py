"""A table as an .xlsx workbook. A forecast also gets its series by period, and a chart.

Every cell is written by its type, so that no text of a user's can become a formula or a link.
"""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xlsxwriter

from rnnforecast.errors import InputError
from rnnforecast.forecasting.totals.groups import holds_levels
from rnnforecast.output.overview import Overview, without_stopped
from rnnforecast.output.tables import Prediction, series_table, significant
from rnnforecast.output.text import shortened
from rnnforecast.settings.output import FIRST_SHEET

if TYPE_CHECKING:
    from rnnforecast.data.calendars.calendar import Calendar

_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384
_PRINTED_COLUMNS = 16  # that are still legible across one page
_HORIZONS_OF_HISTORY, _LEAST_HISTORY, _MOST_HISTORY = 3, 24, 1000
_LINES = {"Actual": ("#1F2933", 1.5), "Forecast": ("#1668C1", 2.25), "Unadjusted": ("#D9730D", 1)}
_BOUND = ("#9DC0E6", 1)


def workbook(frame: pd.DataFrame, calendar: Calendar | None, result: Prediction | None) -> bytes:
    if len(frame) > _MOST_ROWS:
        raise InputError(
            f"A workbook holds {_MOST_ROWS:,} rows and this table has {len(frame):,}. "
            "Write .csv or .parquet instead."
        )
    # Built in memory, so that a full disk is our error and leaves no file in the temp folder.
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheets = _Sheets(book, calendar)
        sheets.add(FIRST_SHEET, frame).autofilter(0, 0, len(frame), frame.shape[1] - 1)
        if result is not None:
            _add_periods(sheets, result)
            _add_chart(sheets, Overview(without_stopped(result)))
            if result.adjustments:
                sheets.add("Adjustments", _adjustments(result))
    return content.getvalue()


class _Sheets:
    def __init__(self, book: Any, calendar: Calendar | None) -> None:
        self.book, self.calendar = book, calendar

    def add(self, name: str, frame: pd.DataFrame, number_format: str = "General") -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        if frame.shape[1] <= _PRINTED_COLUMNS:
            sheet.fit_to_pages(1, 0)
        left, right = ({"bold": True, "bottom": 1, "align": side} for side in ("left", "right"))
        heads = [self.book.add_format(style) for style in (left, right)]
        numbers = self.book.add_format({"num_format": number_format})
        for index, (title, column) in enumerate(frame.items()):
            write, style, cells = sheet.write_string, None, column
            if column.dtype.kind in "iufb":
                write, style = sheet.write_number, numbers
            elif _suits_date_cells(column):
                clock = " hh:mm:ss" * bool((column > column.dt.normalize()).any())
                style = self.book.add_format({"num_format": f"yyyy-mm-dd{clock}"})
                write = sheet.write_datetime
            else:
                cells = self._as_text(column)
            sheet.write_string(0, index, str(title), heads[style is not None])
            words = [str(title), *(cells.dropna().head(1000) if style is None else ())]
            least = 14 if style is numbers else 20
            sheet.set_column(index, index, min(max(least, *(len(word) + 3 for word in words)), 60))
            is_filled = column.notna().to_numpy()
            for row, cell in zip(np.flatnonzero(is_filled).tolist(), cells[is_filled], strict=True):
                write(row + 1, index, cell, style)
        return sheet

    def _as_text(self, column: pd.Series) -> pd.Series:
        if pd.api.types.infer_dtype(column) not in ("datetime64", "datetime"):
            return column.astype(str)
        if self.calendar is None:
            return column.map(lambda time: time.isoformat(), na_action="ignore")
        times = column.dropna()
        return pd.Series(self.calendar.iso(pd.Index(times)), times.index).reindex(column.index)


def _suits_date_cells(column: pd.Series) -> bool:
    """A workbook's dates have no offsets, and are only right from March 1900."""
    is_naive = pd.api.types.is_datetime64_dtype(column)
    return bool(is_naive and not (column < pd.Timestamp("1900-03-01")).any())


def _add_periods(sheets: _Sheets, result: Prediction) -> None:
    """A row for each series, and a column for each time or period."""
    each = result.over_time or result.with_totals
    panel, point = each.panel, each.numbers["forecast"]
    rows, steps = np.nonzero(~np.isnan(point))
    places, times = pd.factorize(each.times[rows * point.shape[1] + steps], sort=True)
    names = series_table(panel, np.arange(len(panel)), None, {}, with_target=not panel.ids)
    if names.shape[1] + len(times) >= _MOST_COLUMNS:
        return
    grid = np.full((len(panel), len(times)), np.nan)
    grid[rows, places] = point[rows, steps]
    titles = panel.calendar.iso(times).tolist()
    if result.totals and (sums := result.totals.over_time) and sums.periods:
        firsts = np.unique(places, return_index=True)[1]
        titles = sums.periods.titles(sums.spans.first[rows[firsts], steps[firsts]])
    figures = pd.DataFrame(grid, columns=titles)
    if len(times) > 1 and not holds_levels(panel):
        figures["Total"] = significant(np.nansum(grid, axis=1))
    frame = pd.concat([names, figures], axis=1)
    sheet = sheets.add("By period", frame, _number_format(grid))
    sheet.freeze_panes(1, names.shape[1])


def _add_chart(sheets: _Sheets, overview: Overview) -> None:
    """The total, or else the largest series, beside the figures that draw it."""
    result, row = overview.stepwise, int(overview.order[0])
    panel, horizon = result.panel, result.steps.shape[1]
    shown = np.clip(_HORIZONS_OF_HISTORY * horizon, _LEAST_HISTORY, _MOST_HISTORY)
    past = panel.series(row)[-shown:]
    positions = panel.ends[row] + 1 + np.arange(-len(past), 0)
    real = panel.calendar.exists(positions)
    history = pd.DataFrame({"Time": panel.calendar.times(positions[real]), "Actual": past[real]})
    ahead = pd.DataFrame({"Time": result.times[row * horizon : (row + 1) * horizon]})
    for title, name in _chart_columns(result).items():
        ahead[title] = result.numbers[name][row]
    ahead = ahead.dropna(subset="Forecast").dropna(axis=1, how="all")
    frame = pd.concat([history, ahead], ignore_index=True)
    number_format = _number_format(ahead["Forecast"].to_numpy())
    sheet = sheets.add("Chart", frame, number_format)
    chart = sheets.book.add_chart({"type": "line"})
    for index, title in enumerate(frame.columns[1:], 1):
        colour, width = _LINES.get(title, _BOUND)
        dot = {"type": "circle", "fill": {"color": colour}, "border": {"color": colour}}
        chart.add_series(
            {
                "name": ["Chart", 0, index],
                "categories": ["Chart", 1, 0, len(frame), 0],
                "values": ["Chart", 1, index, len(frame), index],
                "line": {"color": colour, "width": width},
                "marker": dot if len(ahead) == 1 and index > 1 else None,
            }
        )
    # The title is taken from a text cell: given directly, one like "=A!B1" would be a reference.
    column = frame.shape[1] + 1
    heading = overview.name(row)
    if panel.ids and not panel.has_several_targets:
        heading = f"{panel.targets[row]}: {heading}"
    sheet.write_string(0, column, shortened(heading, 80))
    chart.set_title({"name": ["Chart", 0, column], "name_font": {"size": 13}})
    grid = {"visible": True, "line": {"color": "#E3E7EB"}}
    chart.set_y_axis({"num_format": number_format, "major_gridlines": grid, "line": {"none": True}})
    chart.set_x_axis({"text_axis": True, "label_position": "low", "num_font": {"rotation": -45}})
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 880, "height": 440})
    sheet.insert_chart(1, column, chart)


def _chart_columns(result: Prediction) -> Mapping[str, str]:
    columns = {"Forecast": "forecast"}
    for level in sorted(result.settings.level)[:1]:
        columns |= {f"Low ({level:g}%)": f"lo_{level:g}", f"High ({level:g}%)": f"hi_{level:g}"}
    return columns | ({"Unadjusted": "unadjusted"} if result.unadjusted is not None else {})


def _adjustments(result: Prediction) -> pd.DataFrame:
    rows, calendar = result.adjustments, result.panel.calendar
    return pd.DataFrame(
        {
            "Series": [row.name or "All" for row in rows],
            "From": calendar.times(np.array([row.first for row in rows])),
            "To": calendar.times(np.array([row.last for row in rows])),
            "Change": [row.kind for row in rows],
            "Amount": [row.amount for row in rows],
            "Reason": [row.reason for row in rows],
        }
    )


def _number_format(values: np.ndarray) -> str:
    """With three digits of a typical value. The cells keep them all."""
    sizes = np.abs(values[np.abs(values) > 0])
    decimals = 2 - int(np.floor(np.log10(np.median(sizes)))) if len(sizes) else 0
    return "General" if decimals > 6 else "#,##0" + ("." + "0" * decimals) * (decimals > 0)
