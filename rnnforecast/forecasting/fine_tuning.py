"""Tune each member of a model, and let held-out data decide how much of the tuning to keep."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from rnnforecast.core.forecaster.batch import Batch
from rnnforecast.core.forecaster.features import context_length
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.core.forecaster.tuning import Sampler, Tuner, blend
from rnnforecast.core.nn.architecture import Weights
from rnnforecast.core.nn.layers import weights_of
from rnnforecast.core.nn.training import Run, Schedule
from rnnforecast.forecasting.holdout import HeldOutBlock
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.forecasting.starting_point import StartingPoint
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.durations import parse_seconds
from rnnforecast.settings.model import TrainSettings

Advance = Callable[[float], None]

_BLEND_WEIGHTS = (0.0, 0.25, 0.5)  # the refit goes further, and held-out gains seldom last in full
_FIRST_PART = 0.55  # of the steps and the time; the final refit gets the rest
_MOST_WINDOWS = 14_000  # that a whole run passes through the shipped network
_MOST_WORK = 1_200_000  # in all of them, which bounds the time when windows are long
_JUDGED_WINDOWS = 512
_JUDGED_STEPS = 500_000  # in all of them, which bounds memory when the lookback is long
_NOISE_MARGIN = 0.4  # set on validation data, where gains on short histories seldom lasted
_MIN_VALIDATION_WINDOWS = 100  # independent ones, with which a quarter helps more often than not


def blend_weight(errors: Floats, *, independent: float, horizons: float) -> float:
    """The weight of the fine-tuned parameters in a linear blend with the starting ones.

    `errors` [weight, window] are held out, on series that are typically `horizons` long. Any gain
    earns the least weight; a larger one must gain more than one standard error and a margin.
    """
    gains = [paired_gain(row, errors[0], independent=independent) for row in errors]
    # Series share the noise of their times, which a history of few horizons cannot average out.
    margin = _NOISE_MARGIN / max(horizons, 5) * errors[0].mean()
    excused = margin * _BLEND_WEIGHTS[1] if independent >= _MIN_VALIDATION_WINDOWS else 0
    least = _BLEND_WEIGHTS[int(gains[1].mean > -excused)]
    if independent < 2:
        return least
    assured = np.array([gain.lower_bound(1) for gain in gains])
    return max(least, _BLEND_WEIGHTS[int((assured - margin * np.square(_BLEND_WEIGHTS)).argmax())])


def _work(plan: Plan, length: float) -> float:
    """To learn from one window of a series so long, in the time of one step of the recurrence."""
    context = min(context_length(plan.lookback, plan.seasons), length)
    encoded = min(plan.encoded or plan.lookback, length)
    return 10 + encoded / PATCH + plan.horizon + context / 40


class FineTuning:
    """`explore` on the training part, `judge` on each held-out block, then `refit` on it all."""

    def __init__(
        self, start: StartingPoint, plan: Plan, settings: TrainSettings, device: torch.device
    ) -> None:
        self.start, self.plan, self.settings = start, plan, settings
        self.random = np.random.default_rng(settings.seed)
        torch.manual_seed(settings.seed)
        count = max(settings.ensemble, len(start.members))
        networks = [
            Network(start.architecture, dropout=settings.dropout, truncate=settings.truncate)
            for _ in range(count)
        ]
        self.origins = [
            weights_of(network) | start.members[index % len(start.members)]
            for index, network in enumerate(networks)
        ]
        self.tuner = Tuner(networks[0], loss=settings.loss, device=device)
        self.tuned = self.origins
        self.runs: list[Run] = []
        self.errors: list[Floats] = []  # [share, window] for each block judged
        self.independent = 0.0  # the judged windows, counting those that overlap as fewer
        self.horizons_seen = 0.0  # in a typical series

    def explore(self, training: Panel, validation: HeldOutBlock, advance: Advance) -> None:
        self.horizons_seen = float(np.median(training.lengths)) / self.plan.horizon
        self._tune(training, self._batches(validation), _FIRST_PART, advance)

    def judge(self, block: HeldOutBlock) -> None:
        if self.start.origin == "scratch" or not self.runs:
            return
        batches = self._batches(block)
        errors = [
            np.mean([self.tuner.errors(w, batches) for w in self.members(s)], axis=0)
            for s in _BLEND_WEIGHTS
        ]
        self.errors.append(np.nan_to_num(errors, nan=1e9))
        apart = block.windows.independent(self.plan.horizon)
        self.independent += min(apart, self.errors[-1].shape[1])

    def refit(self, panel: Panel, advance: Advance) -> None:
        """Carry on with the newest data, unless tuning has not earned its place."""
        if self.share == 0:
            return
        useful = np.mean([run.best_step / max(run.steps, 1) for run in self.runs] or [1.0])
        part = (1 - _FIRST_PART) * float(useful) if self.runs else 1.0
        self._tune(panel, [], part, advance)

    @property
    def share(self) -> float:
        """How far to move toward the tuned weights."""
        if self.start.origin == "scratch":
            return 1.0
        if not self.errors:
            return 0.0
        errors = np.concatenate(self.errors, axis=1)
        return blend_weight(errors, independent=self.independent, horizons=self.horizons_seen)

    def members(self, share: float | None = None) -> tuple[Weights, ...]:
        share = self.share if share is None else share
        pairs = list(zip(self.origins, self.tuned, strict=True))
        kept = pairs if share else pairs[: len(self.start.members)]
        return tuple(blend(origin, tuned, share) if share else origin for origin, tuned in kept)

    def _batches(self, block: HeldOutBlock) -> list[Batch]:
        affordable = _JUDGED_STEPS // (self.plan.lookback + self.plan.horizon)
        count = min(len(block.windows), _JUDGED_WINDOWS, affordable)
        rows = np.linspace(0, len(block.windows) - 1, count)
        windows = block.windows[rows.astype(np.int64)]
        return self.tuner.batches(window_builder(self.plan, block.panel), windows)

    def _tune(self, panel: Panel, validation: list[Batch], part: float, advance: Advance) -> None:
        sampler = Sampler(window_builder(self.plan, panel), self.random)
        if not len(sampler.ends):
            return
        schedule, batch_size = self._schedule(panel)
        count = len(self.tuned)
        schedule = replace(
            schedule,
            steps=math.ceil(schedule.steps * part),
            seconds=schedule.seconds * part / count,
        )
        runs = [
            self.tuner.tune(
                weights,
                sampler,
                schedule,
                batch_size=batch_size,
                validation=validation,
                advance=lambda done, index=index: advance((index + done) / count),  # type: ignore[misc]
            )
            for index, weights in enumerate(self.tuned)
        ]
        self.tuned = [run.weights for run in runs]
        self.runs += runs

    def _schedule(self, panel: Panel) -> tuple[Schedule, int]:
        """For the whole run. It follows from the data's size, never the clock, so it repeats."""
        settings, plan = self.settings, self.plan
        scratch = self.start.origin == "scratch"
        points = int(np.minimum(panel.lengths, 100 * plan.horizon).sum())
        affordable = _MOST_WORK / _work(plan, np.quantile(panel.lengths, 0.9))
        affordable = min(3 * affordable, 5 * _MOST_WINDOWS) if scratch else affordable
        windows = min(affordable, 40 * points if scratch else min(_MOST_WINDOWS, 4 * points))
        batch_size = int(np.clip(windows // (500 if scratch else 200), 32 if scratch else 48, 128))
        steps = int(np.clip(windows // batch_size, 200 if scratch else 30, 1500))
        batch_size = int(np.clip(affordable // steps, 8, batch_size))
        rate = 6e-4 * min(1.0, max(0.1, math.sqrt(points / 20_000)))
        # What is learnt from a history of many horizons is likelier to last.
        rate = 4e-3 if scratch else rate * min(2.5, max(1.0, self.horizons_seen / 40))
        limit = math.inf if settings.max_time is None else settings.max_time
        schedule = Schedule(
            steps=steps if settings.steps is None else settings.steps,
            rate=rate if settings.learning_rate is None else settings.learning_rate,
            seconds=parse_seconds(limit, option="--max-time"),
        )
        return schedule, batch_size
