"""Compare a retrained candidate with the model in use, on points that neither was fitted on."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.notices import collected
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.pipeline.metrics import naive_scale
from rnnforecast.pipeline.model import Model
from rnnforecast.pipeline.prediction import predict
from rnnforecast.settings.output import OutputSettings

_ORIGINS = 4


@dataclass
class Contest:
    """An `accept` hook for `fit`. Afterwards, `verdict` gives the evidence."""

    holder: Model
    cutoff: int  # the grid position of the last point that the holder saw
    panel: Panel
    output: OutputSettings
    threads: int | None = None
    verdict: str = "there were no fresh points to compare it on"

    def __call__(self, candidate: Model, seen: Panel) -> bool:
        panel = self.panel
        first = np.maximum(seen.lengths, self.cutoff + 1 - panel.starts)
        series = np.flatnonzero((first > 0) & (first < panel.lengths))
        if not len(series):
            return True
        panel, first = panel.select(series), first[series]
        old, new = (self._errors(model, panel, first) for model in (self.holder, candidate))
        scored = np.isfinite(old + new)
        if not scored.any():
            return True
        old_error, new_error = old[scored].mean(), new[scored].mean()
        self.verdict = (
            f"the candidate's error was {new_error:.3g} and the old model's {old_error:.3g} "
            f"on {scored.sum():,} forecasts of points new to both"
        )
        return bool(new_error <= old_error)

    def _errors(self, model: Model, panel: Panel, first: Ints) -> Floats:
        """Scaled pinball losses [origin, series, step], so that intervals count too."""
        horizon, levels = self.holder.plan.horizon, (0.025, 0.1, 0.5, 0.9, 0.975)
        scale = naive_scale(panel.head(first), self.holder.plan.naive_lag)
        scale = np.where(scale > 0, scale, np.nan)[:, None]
        span, everyone, losses = panel.lengths - first, np.arange(len(panel)), []
        origins = min(_ORIGINS, int(span.max()))
        for origin in range(origins):
            cuts = first + span * origin // origins
            with collected(forward=False):
                forecast = predict(
                    model, panel.head(cuts), horizon=horizon, levels=levels,
                    minimum=self.output.min, maximum=self.output.max, threads=self.threads,
                )  # fmt: skip
            error = panel.take(everyone, cuts, np.arange(horizon))[..., None] - forecast.quantiles
            losses.append(2 * (error * (np.array(levels) - (error < 0))).mean(-1) / scale)
        return np.stack(losses)
