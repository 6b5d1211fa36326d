"""One-to-many: forecast series that have no history, from their attributes and their start.

The network forecasts the index that a newcomer's peers share. `core.siblings` gives its size, the
curve of its first steps, and how far series have differed from what their attributes suggested.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.core.forecaster.windows import Windows, alike
from rnnforecast.core.stats.regression import Block
from rnnforecast.core.stats.siblings import (
    DRAWS,
    LEAST_SIBLINGS,
    Siblings,
    likely_sizes,
    study_siblings,
)
from rnnforecast.drivers.adjustment import adjust, relative_effect
from rnnforecast.drivers.attributes import Attributes
from rnnforecast.errors import InputError
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.model import MAX_HORIZON
from rnnforecast.settings.output import IntervalSettings
from rnnforecast.wording import counted, listed, quoted

NEW = "no history: from similar series"

_MOST_STEPS = 4_000
_MOST_SIBLINGS = 2_000
_MOST_CELLS = 2_000_000
_VALUES_AT_ONCE = 4_000_000
_LEVELS = tuple((np.arange(20) + 0.5) / 20)  # equally likely courses of the index
_LAUNCH_COST = 1.5


def predict_new(
    model: Model,
    panel: Panel,
    new: Panel,
    output: IntervalSettings,
    *,
    horizon: int,
    threads: int | None = None,
) -> Forecast:
    """`new` holds series of no length, and `panel` those that they are to resemble."""
    # A past driver is never known for a newcomer, so its part stays in the others' values.
    plain = adjust(model.drivers, panel, lead=MAX_HORIZON).panel
    plain = replace(plain, drivers=tuple(d for d in panel.drivers if d.role == "static"))
    rows, parts = [], []
    for target in dict.fromkeys(new.targets):
        rows.append(np.flatnonzero(new.targets == target))
        own = panel.targets == target
        values = panel.values[np.repeat(own, panel.lengths)]
        others = plain.select(np.flatnonzero(own))
        if not (values < 0).any():  # taking out an additive effect can overshoot
            others = replace(others, values=others.values.clip(0))
        study = _Study(model, others, new.select(rows[-1]), horizon)
        parts.append(study.forecast(output, is_whole=not np.nansum(values % 1), threads=threads))
    forecast, order = stacked(parts), np.argsort(np.concatenate(rows))
    rest: dict[str, Any] = {k: v[order] for k, v in vars(forecast).items() if k != "levels"}
    return replace(forecast, **rest)


class _Study:
    """For one target."""

    def __init__(self, model: Model, panel: Panel, new: Panel, horizon: int) -> None:
        self.model, self.new, self.horizon = model, new, horizon
        _require_siblings(len(panel), new)
        last = int(np.sort(panel.ends)[-LEAST_SIBLINGS])
        self.first = max(int(panel.starts.min()), last + 1 - _MOST_STEPS)
        self.length = last + 1 - self.first
        self._check_starts()
        recent = np.random.default_rng(0).permutation(np.flatnonzero(panel.ends >= self.first))
        panel = panel.select(np.sort(recent[: min(_MOST_SIBLINGS, _MOST_CELLS // self.length)]))
        values = panel.take(
            np.arange(len(panel)), self.first - panel.starts, np.arange(self.length)
        )
        self.attributes = Attributes(panel, new)
        self.siblings = study_siblings(
            values, self.attributes.groupings(panel), horizon=horizon, margin=model.plan.naive_lag
        )
        _require_siblings(int(np.isfinite(self.siblings.sizes).sum()), new)

    def forecast(
        self, output: IntervalSettings, *, is_whole: bool, threads: int | None
    ) -> Forecast:
        new, siblings, parts = self.new, self.siblings, self.siblings.parts
        sizes = self._sizes()
        groups = self.attributes.groupings(new).get(siblings.grouping or "", np.full(len(new), -1))
        wanted, groups = np.unique(groups, return_inverse=True)
        index = self._index(wanted, threads)
        times = (new.starts - self.first)[:, None] + np.arange(self.horizon)
        forecasts, count = [], -(-len(new) * self.horizon * DRAWS // _VALUES_AT_ONCE)
        for rows in np.array_split(np.arange(len(new)), min(count, len(new))):
            course = parts.join(index[groups[rows, None], times[rows]], siblings.curve[:, None])
            course = np.tile(course, DRAWS // len(_LEVELS))
            draws = parts.join(siblings.draw(sizes[rows])[:, None], course)
            draws = self._with_effects(draws, new.select(rows))
            floor = 0.0 if parts.multiplicative else -np.inf
            forecasts.append(_summarised(draws, output, floor=floor, is_whole=is_whole))
        return stacked(forecasts)

    def _check_starts(self) -> None:
        new = self.new
        latest = self.first + self.length + MAX_HORIZON - self.horizon
        if len(outside := np.flatnonzero((new.starts < self.first) | (new.starts > latest))):
            bounds = np.array([new.starts[outside[0]], self.first])
            start, first = new.calendar.iso(new.calendar.times(bounds))
            raise InputError(
                f"--new-series: {quoted(new.name(outside[0]))} starts at {start}. A start must lie "
                f"between {first} and {MAX_HORIZON:,} steps past the end of the data."
            )

    def _sizes(self) -> Floats:
        """[newcomer, DRAWS]. Each is judged by the attributes that it has and the others share."""
        siblings, attributes = self.siblings, self.attributes
        usable, sizes = np.isfinite(siblings.sizes), np.empty((len(self.new), DRAWS))
        telling: dict[str, None] = {}
        for rows, (_, *has) in alike(np.c_[np.zeros(len(self.new)), attributes.are_known]):
            known, new, blocks, names = attributes.designs(np.array(has, bool))
            blocks.append(Block(np.array([known.shape[1]]), _LAUNCH_COST))
            known, new = np.c_[known, siblings.is_launch][usable], np.c_[new, np.ones(len(new))]
            sizes[rows], priors = likely_sizes(siblings.sizes[usable], known, new[rows], blocks)
            telling |= {name: None for name, prior in zip(names, priors, strict=False) if prior}
        _explain(siblings, list(telling), self.new.targets[0])
        return sizes

    def _index(self, groups: Ints, threads: int | None) -> Floats:
        """[group, time, level]: as it was, and then as the network expects it."""
        known = self.siblings.index[groups]
        filled = np.where(np.isnan(known), np.nanmean(known, axis=1, keepdims=True), known)
        past = np.repeat(filled[..., None], len(_LEVELS), axis=2)
        ahead = int(self.new.starts.max()) + self.horizon - self.first - self.length
        if ahead <= 0:
            return past
        panel = replace(
            self.new.select(np.zeros(len(groups), np.int64)),
            values=known.ravel(),
            offsets=self.length * np.arange(len(groups) + 1),
            starts=np.full(len(groups), self.first),
            drivers=(),
        )
        drivers = self.model.drivers
        bare = drivers and replace(drivers, holidays=None, calendar=False, effects=None)
        model, ends = replace(self.model, drivers=bare), Windows.at_ends(panel)
        forecast = predict_at(model, panel, ends, horizon=ahead, levels=_LEVELS, threads=threads)
        return np.concatenate([past, forecast.quantiles], axis=1)

    def _with_effects(self, draws: Floats, new: Panel) -> Floats:
        drivers = self.model.drivers
        if drivers is None or (effects := drivers.effects) is None:
            return draws
        removed = relative_effect(drivers, new, self.horizon, lead=MAX_HORIZON)
        effect = removed.effect.reshape(len(new), self.horizon, 1)
        if effects.multiplicative:
            draws = draws * np.exp(effect)
        else:
            sign = -1 if np.median(effects.units) < 0 else 1
            draws = draws + sign * effect * np.abs(draws).mean(axis=1, keepdims=True)
        return np.where(removed.closed.reshape(effect.shape), 0.0, draws)


def _require_siblings(count: int, new: Panel) -> None:
    if count < LEAST_SIBLINGS:
        raise InputError(
            f"--new-series learns from at least {LEAST_SIBLINGS} existing series of "
            f"{quoted(new.targets[0])} that overlap in time, and the data has {count}."
        )


def _explain(siblings: Siblings, telling: list[str], target: str) -> None:
    count, launches = int(np.isfinite(siblings.sizes).sum()), int(siblings.is_launch.sum())
    size = f"judged by {listed(telling)}" if telling else "typical, as no --static tells more"
    peers = f"those with a like {quoted(siblings.grouping)}" if siblings.grouping else "them all"
    start = (
        f"The first steps follow the {launches:,} that began within the data."
        if launches >= LEAST_SIBLINGS
        else "Too few began within the data to show a launch, so there is no ramp-up."
    )
    notify(
        "new-series",
        f"Going by {counted(count, 'series')} of {quoted(target)}: a new one's size is {size}, "
        f"and its seasons follow {peers}. {start}",
    )


def _summarised(
    draws: Floats, output: IntervalSettings, *, floor: float, is_whole: bool
) -> Forecast:
    """From [series, step, draw]."""
    bounds = (floor if output.min is None else output.min, output.max)
    is_sparse = is_whole & (floor == 0) & ((draws < 0.5).mean(axis=(1, 2)) > 0.3)
    quantiles = np.moveaxis(np.quantile(draws, (*output.probabilities, 0.5), axis=2), 0, 2)
    quantiles[is_sparse] = np.rint(quantiles[is_sparse])
    quantiles, mean = quantiles.clip(*bounds), draws.mean(axis=2).clip(*bounds)
    takes_mean = (output.point == "mean") | (is_sparse & (output.point == "auto"))
    return Forecast(
        point=np.where(takes_mean[:, None], mean, quantiles[..., -1]),
        mean=mean,
        levels=output.probabilities,
        quantiles=quantiles[..., :-1],
        notes=np.full(len(draws), NEW, object),
        is_intermittent=is_sparse,
    )
