"""Split a panel in time: training, then a validation block, then a test block."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Ints, Panel

_LEAST_HISTORY = 3
_WANTED_WINDOWS = 400
_MOST_WINDOWS = 2000
_MOST_HORIZONS = 26
_LARGEST_SHARE = 0.15  # of a typical series, in a block that holds several horizons


@dataclass(frozen=True)
class HeldOutBlock:
    panel: Panel  # as it stood at the end of the block
    windows: Windows  # with their cuts inside the block


@dataclass(frozen=True)
class Holdout:
    training: Panel
    validation: HeldOutBlock
    test: HeldOutBlock


def hold_out(panel: Panel, horizon: int, random: np.random.Generator) -> Holdout | None:
    """All series share the two cutoffs, so none can reveal another's future. None if too short."""
    # A few series that run on past the rest would leave little to check on.
    end = int(np.quantile(panel.ends, 0.75, method="higher"))
    spans = (end + 1 - panel.starts)[(panel.ends >= end) & (panel.starts <= end)]
    typical = int(np.quantile(spans, 0.75))
    horizons = min(_MOST_HORIZONS, -(-_WANTED_WINDOWS // len(spans)))
    size = max(min(horizon, typical // 5), min(horizons * horizon, int(_LARGEST_SHARE * typical)))
    if not size:
        return None
    validation, test = (_block(panel, stop, size, horizon, random) for stop in (end - size, end))
    if not len(validation.windows) or not len(test.windows):
        return None
    return Holdout(panel.until(end - 2 * size), validation, test)


def _block(
    panel: Panel, end: int, size: int, horizon: int, random: np.random.Generator
) -> HeldOutBlock:
    """Origins are spread evenly, and overlap when there are few series."""
    panel = panel.until(end)
    room = max(0, size - horizon)
    count = min(-(-_WANTED_WINDOWS // len(panel)), 1 + room * 4 // horizon, room + 1)
    origins = end + 1 - size + np.rint(np.linspace(0, room, count)).astype(np.int64)
    series = np.repeat(np.arange(len(panel)), count)
    windows = Windows(series, np.tile(origins, len(panel)) - panel.starts[series])

    seen = np.append(0, np.cumsum(~np.isnan(panel.values)))

    def observed_before(cuts: Ints) -> Ints:
        first = panel.offsets[series]
        return seen[first + np.clip(cuts, 0, panel.lengths[series])] - seen[first]

    history = observed_before(windows.cuts)
    usable = (history >= _LEAST_HISTORY) & (observed_before(windows.cuts + horizon) > history)
    return HeldOutBlock(
        panel, windows[np.sort(random.permutation(np.flatnonzero(usable))[:_MOST_WINDOWS])]
    )
