"""Compare a retrained candidate with the model in use, on points that neither was fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.api.models import load_init
from rnnforecast.evaluation.backtest import FoldTask, run_task
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.folds import windows_at
from rnnforecast.evaluation.tuning import scaled_loss
from rnnforecast.forecasting.model import Model
from rnnforecast.jobs.accuracy import RECENT_TIMES
from rnnforecast.jobs.job import Job
from rnnforecast.panel import Panel

_ORIGINS = 4


@dataclass(frozen=True)
class Verdict:
    replaces: bool
    evidence: str


_UNDECIDED = Verdict(True, "there were no fresh points to compare it on")


def challenge(job: Job, holder: Model, cutoff: int, panel: Panel) -> Verdict:
    """`cutoff` is the grid position of the last point that the holder saw.

    The candidate learns from all but the newest points, so that it knows at least what the holder
    does. One that stopped at the usual held-out blocks would know nothing of a recent change.
    """
    end, plan = int(panel.ends.max()), holder.plan
    judged = min(-((cutoff - end) // 2), max(plan.horizon, RECENT_TIMES))
    cutoffs = np.unique(end - judged + judged * np.arange(_ORIGINS) // _ORIGINS)
    if not len(windows_at(panel, cutoffs[:1])):
        return _UNDECIDED
    task = FoldTask(
        panel=panel, cutoffs=cutoffs, horizon=plan.horizon, settings=job.training, output=job.output
    )
    old = _comparison(replace(task, init=holder, trains=False), plan.naive_lag)
    if not (points := np.isfinite(old.actual).sum()):
        return _UNDECIDED
    start = load_init(job.training)
    new = _comparison(replace(task, init=start.model if start else None), plan.naive_lag)
    old_error, new_error = (scaled_loss(each, job.training.loss) for each in (old, new))
    return Verdict(
        new_error <= old_error,
        f"the candidate's error was {new_error:.3g} and the old model's {old_error:.3g} "
        f"on {points:,} forecasts of points new to both",
    )


def _comparison(task: FoldTask, naive_lag: int) -> Comparison:
    folds = run_task(task)
    return Comparison(
        panel=task.panel, windows=folds.windows, forecast=folds.forecast, naive_lag=naive_lag
    )
