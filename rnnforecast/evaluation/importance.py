"""Which input columns a classifier's predictions depend on."""

from dataclasses import replace

import numpy as np

from rnnforecast.classification.prediction import predict_in_blocks
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.evaluation.driver_importance import Importance
from rnnforecast.forecasting.model import Model
from rnnforecast.panel import Driver, Floats, Panel

_SWAPS = 3  # one alone might fall on a whole number of cycles, and change nothing


def channel_importance(model: Model, panel: Panel, windows: Windows) -> tuple[Importance, ...]:
    """How far predictions move when a column takes values from elsewhere in it. Largest first."""
    task, random = model.task, np.random.default_rng(0)
    assert task is not None

    def predict(drivers: tuple[Driver, ...]) -> Floats:
        return np.concatenate([*predict_in_blocks(model, replace(panel, drivers=drivers), windows)])

    usual, unit = predict(panel.drivers), task.scale if task.classes is None else 2.0
    found = []
    for driver in panel.drivers:
        moves = []
        for _ in range(_SWAPS):
            swapped = _shifted(driver, random.uniform(0.1, 0.9))
            changed = predict(tuple(swapped if d is driver else d for d in panel.drivers))
            moves.append(np.abs(changed - usual).sum(axis=-1).mean() / unit)
        size = float(f"{np.mean(moves):.4g}")
        found.append(Importance(name=driver.name, role=driver.role, importance=size))
    return tuple(sorted(found, key=lambda channel: -channel.importance))


def _shifted(driver: Driver, share: float) -> Driver:
    """Rotated, not shuffled, so that a smooth signal still looks like itself. Gaps stay put."""
    values, known = driver.values.copy(), ~np.isnan(driver.values)
    values[known] = np.roll(values[known], max(1, int(share * known.sum())))
    return replace(driver, values=values)
