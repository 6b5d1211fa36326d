"""The few figures, and the words around them, that open a report."""

from typing import NamedTuple

from rnnforecast.classification.scoring import TITLES
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.metrics.scoring import Scores
from rnnforecast.output.report.content import ReportContent
from rnnforecast.output.text import number, percent
from rnnforecast.wording import counted

_NAMED_TARGETS = 3
_COVERAGE_TOLERANCE = 0.08  # between the share that an interval promises and the share it holds
_MOSTLY_COUNTS = 0.5  # the share of intermittent series at which they set the coverage


class Tile(NamedTuple):
    figure: str
    name: str
    meaning: str


def title(content: ReportContent) -> str:
    if content.title:
        return content.title
    task, targets = content.trained.model.task, content.about_data["targets"]
    if task is not None and task.shape != "categorical":
        return f"Predictions of {task.name}"
    named = ", ".join(targets) if len(targets) <= _NAMED_TARGETS else f"{len(targets):,} columns"
    return f"Forecast of {named}"


def tiles(scores: Scores) -> list[Tile]:
    if not scores["points"]:
        return []
    return _classifier_tiles(scores) if "shape" in scores else _forecast_tiles(scores)


def calibration_verdict(comparison: Comparison) -> str:
    held = next(entry["coverage"] for entry in comparison.intervals() if entry["level"] == 80)
    lead = f"The 80% interval held {held:.0%} of the actual values"
    if abs(held - 0.8) <= _COVERAGE_TOLERANCE:
        return f"{lead}, close to its promise."
    if held < 0.8:
        return f"{lead}, so the intervals were too narrow in this period. Allow a wider margin."
    if comparison.forecast.is_intermittent.mean() > _MOSTLY_COUNTS:
        return f"{lead}. Small counts often fall on a bound, so their intervals hold more."
    return f"{lead}, so the intervals were wider than they needed to be."


def _forecast_tiles(scores: Scores) -> list[Tile]:
    own, found = scores["metrics"]["model"], []
    if scores["by_target"]:  # their units differ, so a sum of their errors would mean nothing
        if own["mase"] is not None:
            meaning = "1 is how a simple rule did on the history (MASE)"
            found.append(Tile(number(own["mase"]), "Scaled error", meaning))
    else:
        found.append(Tile(number(own["mae"]), "Average error", "in the data's own units (MAE)"))
        if own["wape"] is not None:
            found.append(Tile(percent(own["wape"]), "Relative error", "of the actual total (WAPE)"))
        if own["wape"] and own["mae"]:
            bias = own["wape"] * own["bias"] / own["mae"]
            meaning = f"forecasts ran {'high' if bias > 0 else 'low'} overall"
            found.append(Tile(f"{bias:+.1%}".replace("-", "\N{MINUS SIGN}"), "Bias", meaning))
    if (held := own["coverage_80"]) is not None:
        found.append(Tile(f"{held:.0%}", "Inside the 80% interval", "of the actual values"))
    return found


def _classifier_tiles(scores: Scores) -> list[Tile]:
    figures = scores["metrics"]
    found = [
        Tile(f"{own['accuracy']:.1%}", TITLES[name], "of the answers were right")
        if "accuracy" in own
        else Tile(number(own["mae"]), TITLES[name], "average error (MAE)")
        for name, own in figures.items()
    ]
    noun = counted(scores["points"], "sequence" if scores["shape"] == "label" else "step")
    count, unit = noun.split()
    return [*found, Tile(count, f"{unit.capitalize()} tested", "held out in training")]
