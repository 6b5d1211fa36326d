"""States and labels through time: the true ones as a line, and a model's predictions as dots."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rnnforecast.evaluation.classification.comparison import ClassifierComparison, in_classes
from rnnforecast.output.charts.canvas import BLUE, GREY
from rnnforecast.output.charts.series import LEAST_HISTORY, draw_history, name_states, places
from rnnforecast.output.classification_table import Classification
from rnnforecast.panel import Floats, Ints, Panel

_MOST_DOTS = 300
_HISTORY = 96  # steps drawn before a forecast, at most
_FAINTEST = 0.15


def draw_classification(result: Classification, axes: Axes, index: int) -> None:
    """For a forecast of states, or a label for each step."""
    task, panel = result.task, result.panel
    ranking = result.ranking[result.ranking.series == index]
    own = in_classes(panel.select(np.array([index])), task.classes)
    is_ahead = task.shape == "categorical"
    first = (panel.ends + 1 if is_ahead else panel.starts)[index]
    positions = first + (np.arange(len(ranking.index)) if is_ahead else ranking.index)
    if task.classes is None:
        _draw(own, axes, 0, positions, ranking.values[:, 0], None, is_ahead=False)
    else:
        given, chances = ranking.classes[:, 0].astype(float), ranking.values[:, 0]
        _draw(own, axes, 0, positions, given, chances, is_ahead=is_ahead)
    if is_ahead:
        axes.axvline(places(panel, panel.ends[[index]])[0], color=GREY, lw=0.8, ls=":")


def draw_past_classification(comparison: ClassifierComparison, axes: Axes, index: int) -> None:
    """Where forecasts overlap, the one from the latest cutoff."""
    points = np.flatnonzero(comparison.series == index)
    if comparison.cutoffs is not None:
        points = points[np.argsort(-comparison.cutoffs[points], kind="stable")]
    positions, firsts = np.unique(comparison.positions[points], return_index=True)
    points, chances = points[firsts], None
    if comparison.is_backtest:
        chances = comparison.predicted[points].max(axis=1)
    is_ahead = comparison.cutoffs is not None
    given = comparison.point[points]
    _draw(comparison.panel, axes, index, positions, given, chances, is_ahead=is_ahead)


def _draw(
    panel: Panel,
    axes: Axes,
    index: int,
    positions: Ints,
    given: Floats,
    chances: Floats | None,
    *,
    is_ahead: bool,
) -> None:
    kept = slice(_MOST_DOTS) if is_ahead else slice(-_MOST_DOTS, None)
    positions, given = positions[kept], given[kept]
    shown = int(panel.ends[index] + 1 - positions.min(initial=panel.ends[index] + 1))
    shown += int(np.clip(2 * len(positions), LEAST_HISTORY, _HISTORY)) if is_ahead else 0
    draw_history(panel, axes, index, shown=shown)
    name = "Forecast" if is_ahead else "Prediction"
    colours = np.tile([*to_rgb(BLUE), 1.0], (len(given), 1))
    if chances is not None:
        name += ", paler where less likely"
        colours[:, 3] = np.maximum(chances[kept] ** 2, _FAINTEST)
    axes.plot([], [], "o", color=BLUE, label=name)
    axes.scatter(places(panel, positions), given, s=16, c=colours, lw=0, zorder=3)
    if panel.states is not None:
        name_states(axes, panel.states, np.r_[panel.series(index)[-shown:], given])
