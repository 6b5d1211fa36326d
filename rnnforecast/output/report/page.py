"""Lay a report out as one HTML page, with nothing to fetch."""

import base64
import hashlib
import re
from collections.abc import Callable
from datetime import date
from functools import partial
from importlib import resources
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from rich.table import Table

from rnnforecast import __version__
from rnnforecast.output import classification_view, diagnosis_view, scores_view, summaries
from rnnforecast.output.charts import accuracy
from rnnforecast.output.charts.canvas import single
from rnnforecast.output.charts.classification import draw_classification
from rnnforecast.output.charts.diagnosis import trace_drawings
from rnnforecast.output.charts.fonts import BASE
from rnnforecast.output.charts.periods import draw_periods
from rnnforecast.output.charts.series import band_colour, draw_forecast
from rnnforecast.output.classification_table import Classification
from rnnforecast.output.comparison_view import breakdown_table, series_verdict
from rnnforecast.output.forecast_view import adjustments_table, forecast_table, sums_table
from rnnforecast.output.overview import Overview
from rnnforecast.output.report import headline, summary
from rnnforecast.output.report.content import ReportContent
from rnnforecast.output.text import number, percent, printable, readable_time, shortened
from rnnforecast.settings.output import DEFAULT_LEVELS
from rnnforecast.wording import counted

_HALF, _WHOLE, _PHONE = (5.0, 2.7), (10.3, 3.2), (4.0, 2.7)  # inches
_FONTS = "system-ui, 'Segoe UI', Roboto, Helvetica, Arial"
_MOST_ROWS = 31
_MOST_BARS = 12
_MOST_ADJUSTMENTS = 50
_SEARCH_FROM = 13  # series: fewer fit in the list without scrolling
_LONGEST_TEXT = 600
_HEADINGS = {"forecast": "Forecast", "actual": "Actual so far", "unadjusted": "Unadjusted"}
_TOO_FINE = ("Default horizon", "Time style", "Decimal")


def render(content: ReportContent) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=True,
        finalize=_readable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "number": number, "percent": percent}
    environment.filters |= {"label": shortened, "columns": _columns, "when": readable_time}
    environment.filters["driver_title"] = diagnosis_view.driver_title
    environment.filters["without_folders"] = content.without_folders
    model, result = content.trained.model, content.result
    return environment.get_template("page.html").render(
        content=content,
        title=headline.title(content),
        tiles=headline.tiles(content.scores),
        task=model.task,
        horizon=model.plan.horizon,
        unit=content.diagnosis.unit,
        forecast=_forecast(content, result) if isinstance(result, Overview) else None,
        classified=_classified(content, result) if isinstance(result, Classification) else None,
        tables=_score_tables(content),
        backtest=_backtest(content),
        traces=_traces(content),
        learning=_learning(content),
        **_facts(content),
        band_colour=band_colour,
        most_bars=_MOST_BARS,
        version=__version__,
        today=date.today().isoformat(),
    )


def _forecast(content: ReportContent, overview: Overview) -> dict[str, Any]:
    result, leading = overview.stepwise, summary.leading_rows(overview)
    panel, first = overview.panel, overview.total_count

    def drawing(row: int) -> Callable[[Axes], None]:
        if overview.periods is None:
            return partial(draw_forecast, result, index=row)
        return partial(draw_periods, overview, index=row, has_legend=row in leading)

    def card(row: int, size: tuple[float, float]) -> dict[str, Any]:
        return {
            "name": overview.name(row) if len(panel) > 1 else "",
            "note": result.forecast.notes[row],
            "picture": _picture(drawing(row), size),
            "table": sums_table(overview, np.array([row]))
            if overview.periods
            else forecast_table(result, row, _MOST_ROWS),
        }

    leads = [
        card(row, _WHOLE)
        | {"narrow": _picture(drawing(row), _PHONE), "tiles": summary.tile_rows(overview, row)}
        for row in leading
    ]
    if len(leads) == 1 and first:  # the title says what it is the total of
        leads[0]["name"] = ""
    named = [first + index for index in content.shown]
    shown = named if content.were_named else overview.order[first:][: len(named)].tolist()
    shown = [row for row in shown if row not in leading]
    adjustments = overview.asked.adjustments
    return {
        "levels": sorted(set(result.settings.level)),
        "length": overview.length,
        "reference": overview.reference,
        "has_periods": overview.periods is not None,
        "leads": leads,
        "cards": [card(row, _size(len(shown))) for row in shown],
        "adjustments": adjustments and adjustments_table(overview.asked, _MOST_ADJUSTMENTS),
        "list": summary.series_list(overview) if len(panel) > len(leads) else None,
        "script": _search_script() if len(panel) - first >= _SEARCH_FROM else None,
    }


def _search_script() -> dict[str, Markup]:
    """The page's policy names it by its hash, so that no other script can run."""
    text = resources.files(__package__).joinpath("templates/find.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return {"text": Markup(text), "digest": Markup(digest)}


def _classified(content: ReportContent, result: Classification) -> dict[str, Any]:
    """The whole in shares, with the series shown or else the labels most worth a look."""
    table, ranking, task = result.table, result.ranking, result.task
    shares, cards, labels = pd.Series(dtype=float), [], None
    if task.classes is not None:
        shares = pd.Series(ranking.classes[:, 0]).value_counts(normalize=True)
        shares = shares.rename(dict(enumerate(task.classes)))
    if task.shape == "label":
        order = ranking.values[:, 0].argsort(kind="stable")[:: 1 if task.classes else -1]
        labels = classification_view.classification_table(result, table.iloc[order[:_MOST_BARS]])
    for index in content.shown if labels is None else ():
        rows = table[ranking.series == index].iloc[:, len(content.panel.ids) :]
        rows = rows.head(_MOST_ROWS) if task.shape == "categorical" else rows.tail(_MOST_ROWS)
        draw = partial(draw_classification, result, index=index)
        cards.append(
            {
                "name": content.panel.name(index),
                "picture": _picture(draw, _size(len(content.shown))),
                "table": classification_view.classification_table(result, rows),
            }
        )
    return {"rows": len(table), "shares": list(shares.items()), "cards": cards, "labels": labels}


def _facts(content: ReportContent) -> dict[str, dict[str, str]]:
    """What the data's list says is not said again of the model."""
    data = summaries.data_facts(content.about_data)
    model = summaries.model_facts(content.about_model)
    return {
        "data_facts": {name: text for name, text in data.items() if name not in _TOO_FINE},
        "model_facts": {name: text for name, text in model.items() if data.get(name) != text},
    }


def _score_tables(content: ReportContent) -> dict[str, Table]:
    scores = content.scores
    if not scores["points"]:
        return {}
    if "shape" in scores:
        tables = {"overall": classification_view.figures_table(scores["metrics"])}
        if scores["confusion"]:
            tables["confusion"] = classification_view.confusion_table(**scores["confusion"])
        return tables
    tables = {"overall": scores_view.scores_table(scores)}
    if scores["by_target"]:
        tables["by_target"] = scores_view.target_table(scores["by_target"])
    return tables


def _backtest(content: ReportContent) -> dict[str, Any] | None:
    if content.backtest is None:
        return None
    comparison, panel = content.backtest.comparison, content.panel
    tried = [index for index in content.shown if index in comparison.windows.series]
    tried = tried[:2] or comparison.windows.series[:1].tolist()
    folds = [fold | {"cutoff": readable_time(fold["cutoff"])} for fold in comparison.by_fold()]
    worst, lag = comparison.worst_series(10), comparison.naive_lag
    draw_folds = partial(accuracy.draw_folds, comparison, DEFAULT_LEVELS)
    return {
        "forecaster": content.backtest.forecaster,
        "cutoffs": [fold["cutoff"] for fold in folds],
        "cards": [
            {
                "name": panel.name(index),
                "picture": _picture(partial(draw_folds, index=index), _size(len(tried))),
            }
            for index in tried
        ],
        "by_fold": breakdown_table("cutoff", folds[-10:], lag) if len(folds) > 1 else None,
        "worst": breakdown_table("series", worst, lag) if len(worst) > 1 else None,
        "series_verdict": series_verdict(comparison),
        "by_step": _picture(
            partial(accuracy.draw_error_by_step, comparison, content.diagnosis.unit)
        ),
        "calibration": _picture(partial(accuracy.draw_calibration, comparison.intervals())),
        "calibration_verdict": headline.calibration_verdict(comparison),
    }


def _traces(content: ReportContent) -> list[dict[str, Any]]:
    diagnosis, drawings = content.diagnosis, trace_drawings(content.diagnosis)
    return [
        {"name": title, "note": trace.verdict, "picture": _picture(drawings[title])}
        for part, title in diagnosis_view.TITLES.items()
        if (trace := getattr(diagnosis, part))
    ]


def _learning(content: ReportContent) -> str | None:
    curve = content.trained.model.record.curve
    return _picture(partial(accuracy.draw_learning, curve)) if len(curve) > 1 else None


def _size(count: int) -> tuple[float, float]:
    return _WHOLE if count == 1 else _HALF


def _picture(draw: Callable[[Axes], None], size: tuple[float, float] = _HALF) -> Markup:
    """An image's address that holds the image. Unlike inline SVG, it cannot touch the page."""
    svg = single(draw, size).render("svg").decode()
    svg = svg[svg.index("<svg") :].replace(f"'{BASE}'", _FONTS)
    svg = re.sub(r"<metadata>.*?</metadata>|(?<=\d\.\d\d)\d+(?= [-\d\n])", "", svg, flags=re.S)
    return Markup(f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}")


def _columns(table: Table) -> list[dict[str, Any]]:
    """A terminal table's text, so that the page and the terminal show the same figures."""
    return [
        {
            "title": _heading(str(column.header)),
            "is_figure": column.justify == "right",
            "cells": [str(cell) for cell in column.cells],
        }
        for place, column in enumerate(table.columns)
        if not place or str(column.header)  # a later column without a title holds bars
    ]


def _heading(name: str) -> str:
    if bound := re.fullmatch(r"(lo|hi)_([\d.]+)", name):
        return f"{'Low' if bound[1] == 'lo' else 'High'} ({bound[2]}%)"
    return _HEADINGS.get(name, name)


def _readable(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value if len(value) <= _LONGEST_TEXT else f"{value[:_LONGEST_TEXT]}…")
