"""Where the folds of a backtest are cut, and what may be known at each cutoff."""

from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.errors import InputError
from rnnforecast.forecasting.totals.periods import Periods
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.evaluation import FoldSettings

MAX_POINTS = 50_000_000
DEFAULT_FOLDS = 3
_LEAST_HISTORY = 3
_BLOCK_SHARE = 0.15  # of a typical series, for the validation folds and again for the test folds
_WANTED_WINDOWS = 200
_MOST_FOLDS = 20


def choose_cutoffs(
    panel: Panel,
    horizon: int,
    settings: FoldSettings,
    *,
    earliest: int | None = None,
    periods: Periods | None = None,
) -> Ints:
    """Grid positions, ascending and shared by all series. The last is a horizon before the end.

    None lies before `earliest`, the last position that a given model was trained on. With
    `periods`, and no step given, each horizon ends with a period, so that its total can be checked.
    """
    step = _step(panel, horizon, settings)
    start, last = int(panel.starts.min()), int(panel.ends.max()) - horizon
    floor = start + _LEAST_HISTORY - 1
    seen = earliest is not None and earliest > floor
    floor = floor if earliest is None else max(floor, earliest)
    possible = np.arange(last, floor - 1, -step)
    if periods and settings.step is None:
        numbers = periods.number(np.array([last, floor]) + horizon)
        ends = periods.last_position(np.arange(numbers[0], numbers[1] - 1, -1)) - horizon
        ends = ends[(floor <= ends) & (ends <= last)]
        possible = (
            ends[:: max(1, round(horizon / -np.diff(ends).mean()))] if ends[1:].size else ends
        )
    room = len(possible)
    if room < (settings.folds or 1):
        steps = last + horizon - (floor if seen else start - 1)
        history = f"{max(steps, 0):,} steps{' that the model was not trained on' * seen}"
        raise InputError(_too_short(history, horizon, step, room, has_model=seen))
    # Unless asked to, no fold forecasts further than its history is long.
    sound = (possible >= start + horizon - 1).sum()
    count = settings.folds or int(np.clip(sound, 1, DEFAULT_FOLDS))
    if (points := count * len(panel) * horizon) > MAX_POINTS:
        raise InputError(
            f"{count:,} folds of {len(panel):,} series make {points:,} forecasts, and the limit "
            f"is {MAX_POINTS:,}. Use fewer --folds or a shorter --horizon."
        )
    return possible[:count][::-1]


def validation_and_test(
    panel: Panel, horizon: int, settings: FoldSettings, *, earliest: int | None = None
) -> tuple[Ints, Ints]:
    """Two runs of cutoffs. The forecasts of the first end where the second starts."""
    step = _step(panel, horizon, settings)
    room = 1 + (_BLOCK_SHARE * np.quantile(panel.lengths, 0.75) - horizon) // step
    wanted = np.clip(_WANTED_WINDOWS // len(panel), DEFAULT_FOLDS, _MOST_FOLDS)
    count = settings.folds or int(np.clip(room, 1, wanted))
    span = int(panel.ends.max() - panel.starts.min()) + 1
    if span < (needed := 2 * (horizon + (count - 1) * step) + _LEAST_HISTORY):
        raise InputError(
            f"The data has {span:,} steps, and searching on some folds and testing on as many "
            f"takes {needed:,}. Use a shorter --horizon{' or fewer --folds' * (count > 1)}."
        )
    folds = FoldSettings(folds=count, step=step)
    test = choose_cutoffs(panel, horizon, folds, earliest=earliest)
    return choose_cutoffs(known_at(panel, int(test[0])), horizon, folds, earliest=earliest), test


def windows_at(panel: Panel, cutoffs: Ints) -> Windows:
    """Fold by fold, every series that has a value by the cutoff and goes on after it."""
    seen = np.append(np.flatnonzero(~np.isnan(panel.values)), len(panel.values))
    first_value = seen[np.searchsorted(seen, panel.offsets[:-1])] - panel.offsets[:-1]
    cuts = cutoffs[:, None] + 1 - panel.starts
    fold, series = np.nonzero((first_value < cuts) & (cuts < panel.lengths))
    return Windows(series, cuts[fold, series])


def known_at(panel: Panel, cutoff: int) -> Panel:
    """What training may see: no series that has yet to start, and no later value of any driver."""
    roles = [driver.role for driver in panel.drivers]
    # `until` keeps drivers that are known ahead, so they pass through it as observed ones.
    observed = (replace(d, role="past") if d.role == "future" else d for d in panel.drivers)
    known = replace(panel, drivers=tuple(observed)).until(cutoff)
    drivers = (replace(d, role=role) for d, role in zip(known.drivers, roles, strict=True))
    return replace(known, drivers=tuple(drivers)).select(np.flatnonzero(known.lengths))


def _step(panel: Panel, horizon: int, settings: FoldSettings) -> int:
    return horizon if settings.step is None else panel.calendar.steps(settings.step)


def _too_short(history: str, horizon: int, step: int, room: int, *, has_model: bool) -> str:
    if room:
        return (
            f"The data has {history}: room for --folds {room} at most, with a horizon of "
            f"{horizon:,} and a step of {step:,}. Use fewer --folds or a smaller --step."
        )
    other = ", or let the backtest train its own model" if has_model else ""
    return (
        f"The data has {history}, too few to try a horizon of {horizon:,} on. "
        f"Use a shorter --horizon{other}."
    )
