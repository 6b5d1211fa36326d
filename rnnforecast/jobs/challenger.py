"""Champion and challenger: the model in use against a retrained one, on points new to both."""

from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.api.models import load_init
from rnnforecast.evaluation.backtest import FoldTask, run_task
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.folds import windows_at
from rnnforecast.forecasting.model import Model
from rnnforecast.jobs.accuracy import RECENT_TIMES
from rnnforecast.jobs.job import Job
from rnnforecast.metrics.errors import scaled_losses
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.panel import Panel
from rnnforecast.settings.output import IntervalSettings

_ORIGINS = 4


@dataclass(frozen=True)
class ChallengeResult:
    replaces: bool
    evidence: str


_UNDECIDED = ChallengeResult(True, "there were no fresh points to compare it on")


def challenge(job: Job, champion: Model, cutoff: int, panel: Panel) -> ChallengeResult:
    """`cutoff` is the grid position of the last point that the champion saw.

    The candidate learns from all but the newest points, so that it knows at least what the champion
    does. One that stopped at the usual held-out blocks would know nothing of a recent change.
    """
    end, plan = int(panel.ends.max()), champion.plan
    judged = min(-((cutoff - end) // 2), max(plan.horizon, RECENT_TIMES))
    cutoffs = np.unique(end - judged + judged * np.arange(_ORIGINS) // _ORIGINS)
    if not len(windows_at(panel, cutoffs[:1])):
        return _UNDECIDED
    output = IntervalSettings.pick(job.output.given())  # Totals and adjustments are not judged.
    task = FoldTask(
        panel=panel, cutoffs=cutoffs, horizon=plan.horizon, settings=job.training, output=output
    )
    old = _comparison(replace(task, init=champion, trains=False), plan.naive_lag)
    if not (points := np.isfinite(old.actual).sum()):
        return _UNDECIDED
    start = load_init(job.training)
    new = _comparison(replace(task, init=start.model if start else None), plan.naive_lag)
    loss = job.training.loss
    gain = paired_gain(*(scaled_losses(c.actual, c.forecast, c.scale, loss) for c in (new, old)))
    return ChallengeResult(
        gain.mean >= 0,  # With no margin, since a tie goes to the model that has seen more.
        f"the candidate's error was {gain.rival_loss - gain.mean:.3g} and the old model's "
        f"{gain.rival_loss:.3g} on {points:,} forecasts of points new to both",
    )


def _comparison(task: FoldTask, naive_lag: int) -> Comparison:
    folds = run_task(task)
    return Comparison(
        panel=task.panel, windows=folds.windows, forecast=folds.forecast, naive_lag=naive_lag
    )
