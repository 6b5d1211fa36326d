"""Forecast value added: whether a planner's adjustments made the forecast better."""

from typing import Any

import numpy as np

from rnnforecast.panel import Floats
from rnnforecast.wording import counted

_TIE = 0.02  # the share of the error within which neither is better
_ROUNDING = 1e-5  # a table keeps six digits


def adjustment_value(actual: Floats, adjusted: Floats, unadjusted: Floats) -> dict[str, Any] | None:
    """On the points that were changed and have an actual value. None if there are none."""
    errors, plain_errors = np.abs(adjusted - actual), np.abs(unadjusted - actual)
    judged = ~np.isnan(errors + plain_errors) & ~np.isclose(adjusted, unadjusted, _ROUNDING, 0)
    if not judged.any():
        return None
    mae, plain = float(errors[judged].mean()), float(plain_errors[judged].mean())
    helped = None if abs(mae - plain) <= _TIE * plain else mae < plain
    outcome = {True: "helped", False: "did harm", None: "made no difference"}[helped]
    count, figures = int(judged.sum()), (_short(mae), _short(plain))
    return {
        "points": count,
        "mae": mae,
        "unadjusted_mae": plain,
        "helped": helped,
        "verdict": f"The adjustments {outcome}: on the {counted(count, 'value')} that they "
        f"changed, the MAE is {figures[0]}, and unadjusted it is {figures[1]}.",
    }


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
