"""Learn the drivers' effects, and let held-out data choose their form or refuse them."""

import math
from dataclasses import replace

import numpy as np

from rnnforecast.core.classifier.signals import describe_channels
from rnnforecast.core.classifier.task import Channel
from rnnforecast.drivers.candidates import blank_term, describe
from rnnforecast.drivers.dates import CALENDAR, HOLIDAYS, source_of
from rnnforecast.drivers.effects import Drivers
from rnnforecast.drivers.estimation import Estimator
from rnnforecast.drivers.points import Points, sample_points
from rnnforecast.drivers.rows import with_driver_rows
from rnnforecast.forecasting.holdout import Block, Holdout
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.metrics.errors import naive_scale
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.wording import listed

_ENOUGH_FOR_ALL = 5_000  # points; with fewer, the network would learn a useless driver's noise
_JUDGED_WINDOWS = 512
_LEVELS = (0.1, 0.5, 0.9)


def has_drivers(panel: Panel, settings: ForecastSettings) -> bool:
    return bool(panel.drivers or settings.holidays or settings.calendar)


class DriverStudy:
    """`explore` on the training part, then `refit` on it all. `judge` reads no driver itself."""

    def __init__(self, judge: Model, panel: Panel) -> None:
        self.judge, self.settings = judge, judge.settings
        self.drivers = Drivers(holidays=self.settings.holidays, calendar=self.settings.calendar)
        self.panel = panel
        self.forms = (False,) if (panel.values < 0).any() else (True, False)
        self.multiplicative: bool | None = self.forms[0]  # None once the effects are refused
        self.is_checked = False  # effects that no held-out data has seen are kept simple

    def explore(self, holdout: Holdout) -> Drivers:
        estimator = self._estimator(holdout.training)
        options = {form: estimator.fit(multiplicative=form) for form in self.forms}
        options = {form: effects for form, effects in options.items() if effects is not None}
        if not options:
            return self.drivers
        losses = {
            form: self._losses(replace(self.drivers, effects=effects), holdout.validation)
            for form, effects in (*options.items(), (None, None))
        }
        count = min(
            holdout.validation.windows.independent(self.judge.plan.horizon), _JUDGED_WINDOWS
        )
        form = next(iter(options))
        if form and False in options and _sureness(losses[True] - losses[False], count) > 1:
            form = False
        # The training part has already spoken for the effects, so refusing them takes more.
        if _sureness(losses[form] - losses[None], count) > 2:
            self.multiplicative = None
            return self.drivers
        self.multiplicative, self.is_checked = form, True
        return replace(self.drivers, effects=options[form])

    def inputs(self, drivers: Drivers, training: Panel) -> tuple[Channel, ...]:
        """For the network: drivers that showed an effect and, given plenty of data, the user's."""
        history = self._history(training)
        wanted = drivers.effective
        if np.count_nonzero(~np.isnan(training.values)) >= _ENOUGH_FOR_ALL:
            wanted |= {driver.name for driver in training.drivers}
        varying = (
            driver
            for driver in history.drivers
            if driver.name in wanted and len(np.unique(driver.values)) > 1
        )
        return describe_channels(replace(history, drivers=tuple(varying)))

    def refit(self, inputs: tuple[Channel, ...] = ()) -> Drivers:
        panel, effects = self.panel, None
        if self.multiplicative is not None:
            effects = self._estimator(panel).fit(
                multiplicative=self.multiplicative, finely=self.is_checked
            )
        every, sample = Points.latest(panel, np.arange(len(panel))), sample_points(panel)
        future = [driver for driver in panel.drivers if driver.role == "future"]
        candidates = filter(None, (describe(driver, every.of(panel, driver)) for driver in future))
        optional = (
            driver.name
            for driver in future
            if blank_term(driver, sample.of(panel, driver), sample.series, sample.values)
        )
        drivers = replace(
            self.drivers,
            candidates=tuple(candidates),
            optional=tuple(optional),
            effects=effects,
            inputs=inputs,
        )
        self._remark(drivers)
        return drivers

    def _history(self, panel: Panel) -> Panel:
        """With the drivers that dates give, and none of their values past the end of a series."""
        return with_driver_rows(self.drivers.dated(panel), panel.lengths)

    def _estimator(self, panel: Panel) -> Estimator:
        return Estimator(self._history(panel), self.judge.plan)

    def _losses(self, drivers: Drivers, block: Block) -> Floats:
        """The scaled pinball loss of each window."""
        windows = block.windows[:: -(-len(block.windows) // _JUDGED_WINDOWS)]
        plan, model = self.judge.plan, replace(self.judge, drivers=drivers)
        forecast = predict_at(
            model, block.panel, windows, levels=_LEVELS, threads=self.settings.threads
        )
        actual = block.panel.take(windows.series, windows.cuts, np.arange(plan.horizon))
        errors = actual[..., None] - forecast.quantiles
        losses = np.nanmean(errors * (np.array(_LEVELS) - (errors < 0)), axis=(1, 2))
        scale = naive_scale(block.panel, plan.naive_lag, windows)
        return np.log1p(np.divide(losses, scale, out=np.zeros_like(losses), where=scale > 0))

    def _remark(self, drivers: Drivers) -> None:
        if self.multiplicative is None:
            notify(
                "drivers", "The drivers' effects did not hold on held-out data, so none is used."
            )
            return
        used = {source_of(name) for name in drivers.effective}
        sources = [driver.name for driver in self.panel.drivers if driver.role != "static"]
        sources += [HOLIDAYS] * bool(drivers.holidays) + [CALENDAR] * drivers.calendar
        if idle := [name for name in sources if name not in used]:
            notify("drivers", f"The history shows no clear effect of {listed(idle)}.")


def _sureness(gains: Floats, independent: int) -> float:
    """The mean gain in standard errors; zero with too few windows to tell."""
    if independent < 3 or not gains.std() > 0:
        return 0.0
    return float(gains.mean() / gains.std() * math.sqrt(independent - 1))
