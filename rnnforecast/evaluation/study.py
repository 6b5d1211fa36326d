"""The trials of a search so far, the file that keeps them, and Optuna's choice of the next."""

import hashlib
import json
import math
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np

from rnnforecast import __version__, atomic
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.extras import require
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.model import Cell, TrainSettings

Space = dict[str, Any]  # an Optuna distribution for each option that is searched

# The best of many trials gains something by luck alone.
_MARGIN, _LEAST_GAIN = 2, 0.01  # in standard errors, and as a share of the defaults' loss
_RANDOM_TRIALS = 5
_LONGEST_LOOKBACK = 1024


@dataclass(frozen=True, kw_only=True)
class Trial:
    options: dict[str, Any]  # none for the first, which tries the defaults
    loss: float | None  # on the validation folds; None if training diverged
    seconds: float
    max_time: float  # the limit that its training ran under
    losses: list[float]  # the `batch_means` of its points' losses, to pair with another trial's


@dataclass
class Study:
    key: str
    path: Path | None = None
    trials: list[Trial] = field(default_factory=list)

    @classmethod
    def open(cls, key: str, path: Path | None) -> "Study":
        """With the trials that `path` holds, if they were made on the same data and options."""
        if path is None or not path.exists():
            return cls(key, path)
        try:
            record = json.loads(path.read_bytes())
            same = record["key"] == key
            trials = [Trial(**trial) for trial in record["trials"] if same]
        except (ValueError, KeyError, TypeError):
            warn("search-restarted", f"{path} is damaged, so the search starts anew.")
            return cls(key, path)
        if not same:
            notify("search-restarted", f"{path} is of other data or options: starting anew.")
            return cls(key, path)
        notify("search-resumed", f"Carrying on from the {len(trials):,} trials in {path}.")
        return cls(key, path, trials)

    @property
    def best(self) -> Trial:
        """The defaults, unless another trial clearly beat them."""
        usual = self.trials[0]
        leader = min(self.trials, key=lambda trial: math.inf if trial.loss is None else trial.loss)
        if usual.loss is None or leader.loss is None:
            return leader
        if len(leader.losses) != len(usual.losses):  # it left some points without a forecast
            return usual
        gain = paired_gain(np.array(leader.losses), np.array(usual.losses))
        return leader if gain.is_better(_MARGIN, share=_LEAST_GAIN) else usual

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.save({})

    def save(self, outcome: dict[str, Any]) -> None:
        if self.path is not None:
            text = json.dumps(self.record() | outcome, indent=2, allow_nan=False)
            atomic.write_bytes(self.path, text.encode() + b"\n")

    def record(self) -> dict[str, Any]:
        return {
            "schema_version": SCHEMA_VERSION,
            "best": self.best.options,
            "trials": [asdict(trial) for trial in self.trials],
            "key": self.key,
        }

    def propose(self, space: Space, count: int, *, seed: int) -> list[dict[str, Any]]:
        """The options of the next trials. They follow from the earlier ones and the seed alone."""
        optuna = require("optuna", extra="tune")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_TRIALS, seed=(seed + len(self.trials)) % 2**32
        )
        study = optuna.create_study(sampler=sampler)
        for trial in self.trials[1:]:
            loss = math.inf if trial.loss is None else trial.loss
            done = optuna.trial.create_trial(params=trial.options, distributions=space, value=loss)
            study.add_trial(done)
        asked: list[dict[str, Any]] = [{}] * (not self.trials)
        asked += [study.ask(space).params for _ in range(count - len(asked))]
        return [{name: _short(value) for name, value in each.items()} for each in asked]


def search_space(
    panel: Panel, plan: Plan, settings: TrainSettings, fixed: Collection[str]
) -> Space:
    """Every option that matters most and that the user left open."""
    kinds = require("optuna", extra="tune").distributions
    scratch = settings.from_scratch or settings.hidden or settings.layers
    space = {
        "learning_rate": kinds.FloatDistribution(
            *((5e-4, 1e-2) if scratch else (3e-5, 3e-3)), log=True
        ),
        "steps": kinds.IntDistribution(*((100, 3000) if scratch else (20, 1000)), log=True),
        "dropout": kinds.FloatDistribution(0.0, 0.3, step=0.1),
    }
    # A lookback longer than the history changes nothing.
    longest = min(max(_LONGEST_LOOKBACK, plan.lookback), int(np.quantile(panel.lengths, 0.9)))
    shortest = max(2 * PATCH, min(2 * plan.naive_lag, plan.lookback // 2))
    if shortest < longest:
        space = {"lookback": kinds.IntDistribution(shortest, longest, log=True)} | space
    if settings.init is None and settings.activation == "tanh":
        space = {"cell": kinds.CategoricalDistribution(get_args(Cell))} | space
    return {name: kind for name, kind in space.items() if name not in fixed}


def study_key(panel: Panel, cutoffs: Ints, settings: TrainSettings, space: Space) -> str:
    """Changes with anything that would make earlier trials incomparable with new ones."""
    options = settings.given()
    for name in ("max_time", "threads", "device"):
        options.pop(name, None)
    drivers = [(driver.name, driver.role) for driver in panel.drivers]
    digest = hashlib.sha256(repr((__version__, options, list(space), drivers)).encode())
    arrays = (panel.values, panel.offsets, panel.starts, cutoffs)
    for array in (*arrays, *(driver.values for driver in panel.drivers)):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _short(value: Any) -> Any:
    """Two digits are all that a search can tell apart, and are easier to type."""
    return float(f"{value:.2g}") if isinstance(value, float) else value
