"""How far a forecast runs: a number of steps, a duration, a last date, or a period's end."""

import re
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.data.calendars.time_options import parse_end
from rnnforecast.data.cells.dates import WEEK
from rnnforecast.drivers.checks import default_horizon
from rnnforecast.errors import InputError
from rnnforecast.forecasting.totals.periods import Periods
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.model import MAX_HORIZON, ForecastSettings
from rnnforecast.settings.totals import TotalSettings

_Network = TypeVar("_Network", bound=ForecastSettings)


@dataclass(frozen=True)
class Horizon:
    """The real times ahead. A series that ends later than others needs fewer to reach a date."""

    steps: Ints  # [series, time]: how many grid steps ahead each is
    times: pd.Index  # flat, series by series
    wanted: np.ndarray  # [series, time]

    @property
    def last_steps(self) -> Ints:
        return (self.steps * self.wanted).max(axis=1)

    @property
    def weights(self) -> np.ndarray:
        """[series, step]: how many wanted times are at each grid step. Clocks skip and repeat."""
        weights = np.zeros((len(self.steps), self.steps.max()), np.int8)
        np.add.at(weights, (np.arange(len(weights))[:, None], self.steps - 1), self.wanted)
        return weights

    def cut(self, forecast: Forecast, series: Ints | slice = slice(None)) -> Forecast:
        """With NaN past each series' last wanted time."""
        if self.wanted.all():
            return forecast
        is_past = np.arange(forecast.point.shape[1]) >= self.last_steps[series, None]
        return filled(forecast, is_past, np.nan)


def filled(forecast: Forecast, where: np.ndarray, value: float) -> Forecast:
    point, mean = (np.where(where, value, values) for values in (forecast.point, forecast.mean))
    quantiles = np.where(where[..., None], value, forecast.quantiles)
    return replace(forecast, point=point, mean=mean, quantiles=quantiles)


def is_date(span: int | str | None) -> bool:
    """Anything but a count or a duration, which is a number and a unit."""
    return isinstance(span, str) and not re.fullmatch(r"\s*[\d.]+\s*[A-Za-z]*\s*", span)


def count_steps(panel: Panel, span: int | str) -> int:
    """For a date, the steps that the series which ends first needs."""
    if is_date(span):
        return up_to(panel, _position_of(panel, str(span)), f"--horizon {span}").steps.shape[1]
    calendar = panel.calendar
    is_coarse = calendar.has_dates and calendar.step_length >= WEEK
    if is_coarse and re.fullmatch(r"20\d\d", str(span)):
        raise InputError(
            f"--horizon {span} is a number of steps, and the data is {calendar.name}. "
            f"To forecast to the end of that year, give --horizon {span}-12."
        )
    return _within_limit(calendar.steps(span), f"--horizon {span}")


def choose_horizon(
    panel: Panel, span: int | str | None, usual: int, totals: TotalSettings
) -> Horizon:
    """Without a `span`, the `usual` steps, and then on to the end of a --total-per period."""
    periods = Periods.of(panel, totals) if totals.total_per else None
    if is_date(span):
        return up_to(panel, _position_of(panel, str(span)), f"--horizon {span}")
    if periods and span is None:
        lasts = periods.last_position(periods.number(panel.ends + usual))
        return up_to(panel, lasts, f"The end of the {periods.name}")
    count = usual if span is None else count_steps(panel, span)
    steps, times = panel.calendar.following(panel.ends, count)
    return Horizon(steps, times, np.ones(steps.shape, bool))


def with_horizon(settings: _Network, panel: Panel, totals: TotalSettings) -> _Network:
    """For planning: with the steps that a date, or the end of a --total-per period, asks for."""
    if not (is_date(settings.horizon) or totals.total_per):
        return settings
    horizon = choose_horizon(panel, settings.horizon, default_horizon(panel), totals)
    return settings.updated(horizon=horizon.steps.shape[1])


def up_to(panel: Panel, lasts: Ints | int, subject: str = "The horizon") -> Horizon:
    """Up to and including a grid position, for each series or for all."""
    room, calendar = lasts - panel.ends, panel.calendar
    most = _within_limit(int(room.max()), subject)
    # Twice the grid's steps leave room for an hour that the clock repeats.
    distinct, which = np.unique(panel.ends, return_inverse=True)
    ahead = calendar.following(distinct, min(2 * most, most + 3600))[0][which]
    count = max(1, int((ahead <= room[:, None]).sum(axis=1).max()))
    steps, times = calendar.following(panel.ends, count)
    return Horizon(steps, times, steps <= np.maximum(room, steps[:, 0])[:, None])


def _position_of(panel: Panel, date: str) -> int:
    calendar, end = panel.calendar, int(panel.ends.max())
    if not calendar.has_dates:
        raise InputError(f"--horizon {date}: the data has no dates. Give a number of steps.")
    last = int(calendar.floor(np.array([parse_end(date, True, calendar.zone, "--horizon")]))[0])
    if last <= end:
        raise InputError(
            f"--horizon {date} leaves nothing to forecast: the data runs to {calendar.text(end)}, "
            f"and the next time is {calendar.text(end + 1)}. Give a later date, or cut the data "
            "short with --until."
        )
    return last


def _within_limit(count: int, subject: str) -> int:
    if count > MAX_HORIZON:
        raise InputError(
            f"{subject} is {count:,} steps ahead; the limit is {MAX_HORIZON:,}. Give a shorter "
            "--horizon, or longer steps with --freq and --aggregate."
        )
    return count
