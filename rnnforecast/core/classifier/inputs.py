"""The classifier's inputs. Its three tasks differ in these and in little else."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rnnforecast.core.classifier.signals import Signals, Singles, compress, encode, recode
from rnnforecast.core.classifier.task import MeanProfile, Task
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Floats, Ints, Panel, gather

Random = np.random.Generator | None  # given in training, for augmentation

_TRIM = 0.1  # the most that training cuts from either end of a sequence
_NOISE, _DEPARTURE_NOISE = 0.1, 0.5
_PROFILED = 2_000_000  # readings that are enough to tell the usual sequence
_RECENT_STATES, _RECENT_CYCLES = 32, 8
_HARMONICS = np.arange(1, 4)


class InputBuilder(ABC):
    lookback = 0  # outputs before the cut, which only help training
    span = 1  # outputs from the cut on
    hints = 0  # sets of shares, one for each class, that open the inputs

    def __init__(self, task: Task, plan: Plan, panel: Panel) -> None:
        self.task, self.plan, self.panel = task, plan, panel
        self.static = encode(panel, task.channels, "static")

    @abstractmethod
    def inputs(self, windows: Windows, random: Random = None) -> Singles:
        """[window, step, input]."""

    @cached_property
    def size(self) -> tuple[int, ...]:
        """A window's steps, and the inputs at each."""
        return self.inputs(Windows.at_ends(self.panel)[:1]).shape[1:]

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.panel, self.task.channels, "past", "future")

    def _phases(self, series: Ints, index: Ints) -> Floats:
        """Where each step falls in each season, along a new last axis."""
        seasons = np.array(self.plan.seasons)
        turns = (self.panel.starts[series, None] + index)[..., None] % seasons / seasons
        angles = (2 * np.pi * turns[..., None] * _HARMONICS).reshape(*index.shape, -1)
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)


def input_builder(task: Task, plan: Plan, panel: Panel) -> InputBuilder:
    if task.shape == "label":
        return SequenceInputs(task, plan, panel)
    return (StepInputs if task.shape == "aligned" else StateInputs)(task, plan, panel)


class SequenceInputs(InputBuilder):
    """Readings spread evenly over each sequence, so that any length costs the same.

    The inputs end with each reading's departure from the usual sequence, since classes often
    differ by little beside the shape that they share.
    """

    @cached_property
    def lengths(self) -> Ints:
        return np.minimum(self.panel.lengths, self.plan.lookback or self.panel.lengths)

    def inputs(self, windows: Windows, random: Random = None) -> Singles:
        series, signals, usual = windows.series, self.signals, self.task.profile
        assert usual is not None
        places = even = np.linspace(0, 1, self.task.readings)
        if random is not None:
            head, tail = random.uniform(-_TRIM, _TRIM, (2, len(series), 1)).clip(min=0)
            places = head + even * (1 - head - tail)
        index = self._index(series, places)

        values = signals.at(series, index)
        seen = ~np.isnan(values)
        count = seen.sum(axis=1, keepdims=True, dtype=np.float32).clip(min=1)
        level = np.nansum(values, axis=1, keepdims=True) / count
        changes = [signals.changes(series, index, w, causal=False) for w in self.task.blocks]
        measured = _joined([values, values - level, *changes])
        departures = np.nan_to_num((self._profiles(series) - usual.centre) / usual.scale)
        if random is not None:
            measured += _NOISE * random.standard_normal(measured.shape, np.float32)
            departures += _DEPARTURE_NOISE * random.standard_normal(departures.shape, np.float32)
        size = np.log(self.lengths[series, None, None] / self.task.readings)
        position = np.cos(np.pi * places[..., None] * np.arange(1, 5))
        static = self.static[series, None]
        return _joined([measured, ~seen, position, size, static, compress(departures)])

    def mean_profile(self) -> MeanProfile:
        count, width = len(self.lengths), self.task.readings * self.signals.totals.shape[1]
        some = np.arange(0, count, -(-count // max(100, _PROFILED // max(width, 1))))
        profiles = np.ma.masked_invalid(self._profiles(some).astype(np.float64))
        spread = profiles.std(axis=0).filled(0)
        # Where the sequences happen to agree, a small departure must not pass for a huge one.
        scale = spread + spread.mean(axis=0) / 10 + 1e-3
        return MeanProfile(centre=profiles.mean(axis=0).filled(0), scale=scale)

    def _profiles(self, series: Ints) -> Singles:
        values = self.signals.at(series, self._index(series, np.linspace(0, 1, self.task.readings)))
        return np.concatenate([values, np.diff(values, axis=1, prepend=values[:, :1])], axis=-1)

    def _index(self, series: Ints, places: Floats) -> Ints:
        lengths = self.lengths[series, None]
        return (
            self.panel.lengths[series, None] - lengths + np.rint(places * (lengths - 1)).astype(int)
        )


class StepInputs(InputBuilder):
    """Each step with what led up to it. Nothing later is read, as it won't be there in use."""

    def __init__(self, task: Task, plan: Plan, panel: Panel) -> None:
        super().__init__(task, plan, panel)
        self.lookback = self.span = plan.lookback

    def inputs(self, windows: Windows, random: Random = None) -> Singles:
        series, signals = windows.series, self.signals
        index = windows.cuts[:, None] + np.arange(-self.lookback, self.span)
        values = signals.at(series, index)
        changes = [signals.changes(series, index, w, causal=True) for w in self.task.blocks]
        calendar = self._phases(series, index)
        return _joined([values, np.isnan(values), *changes, calendar, self.static[series, None]])


class StateInputs(InputBuilder):
    """The states up to the cut, then blank steps. Each step predicts its own state."""

    def __init__(self, task: Task, plan: Plan, panel: Panel) -> None:
        super().__init__(task, plan, panel)
        self.lookback, self.span = plan.lookback, plan.horizon
        self.classes = task.outputs
        self.codes = recode(panel.values, panel.states or (), task.classes or ())
        # The last state, the recent states, and those at this point of each season.
        self.lags = [(1.0, 1), (1.0, _RECENT_STATES), *((s, _RECENT_CYCLES) for s in plan.seasons)]
        self.hints = len(self.lags)
        self.past, self.future = (Signals(panel, task.channels, r) for r in ("past", "future"))

    def inputs(self, windows: Windows, random: Random = None) -> Singles:
        series, steps = windows.series, np.arange(-self.lookback, self.span)
        index = windows.cuts[:, None] + steps
        shares = [self._shares(windows, steps, period, count) for period, count in self.lags]
        ahead = steps.clip(min=0)[None, :, None]
        fresh = shares[0] * (ahead == 0)
        past = np.where(ahead == 0, self.past.at(series, index - 1), np.nan)
        calendar = self._phases(series, index)
        drivers = [past, self.future.at(series, index), self.static[series, None]]
        return _joined([*shares, 2 * fresh, ahead > 0, np.log1p(ahead) / 2, calendar, *drivers])

    def _shares(self, windows: Windows, steps: Ints, period: float, count: int) -> np.ndarray:
        """[window, step, class]: of the states a whole number of periods before step and cut."""
        back = (steps.clip(min=0) // period + 1)[:, None] + np.arange(count)
        lags = np.rint(steps[:, None] - period * back).astype(np.int64).clip(max=-1)
        codes = gather(self.codes, self.panel.offsets, windows.series, windows.cuts, lags.ravel())
        codes = codes.reshape(-1, count)
        weights = ~np.isnan(codes) * np.linspace(1, 0.25, count)
        weights /= weights.sum(axis=1, keepdims=True).clip(min=0.25)
        cells = np.arange(len(codes))[:, None] * self.classes + np.nan_to_num(codes).astype(int)
        shares = np.bincount(cells.ravel(), weights.ravel(), len(codes) * self.classes)
        return shares.reshape(len(windows), len(steps), self.classes)


def _joined(parts: Sequence[np.ndarray]) -> Singles:
    """Side by side, with zero for what is unknown. A part may lack the window or step axis."""
    shape = parts[0].shape[:2]
    wide = [np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts]
    joined = np.concatenate(wide, axis=-1, dtype=np.float32)
    joined[np.isnan(joined)] = 0
    return joined
