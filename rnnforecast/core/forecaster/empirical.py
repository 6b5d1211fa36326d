"""The empirical distribution of a window's latest values, which no season or old level distorts."""

from dataclasses import dataclass

from rnnforecast.core.arrays import Array, namespace, order_statistics, stack, total, weighted_mean
from rnnforecast.core.forecaster.scaling import ScaledHistory
from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN

RECENT = 32  # steps
_DECILES = LEVELS.index(0.1), LEVELS.index(0.9)


@dataclass(frozen=True)
class Empirical:
    """In scaled units. `inputs` names the rows."""

    quantiles: Array  # [window, sample, level]
    means: Array  # [window, sample]

    @property
    def medians(self) -> Array:
        return self.quantiles[..., MEDIAN]

    @property
    def ranges(self) -> Array:
        """[window, sample]: between the outer deciles."""
        return self.quantiles[..., _DECILES[1]] - self.quantiles[..., _DECILES[0]]


def empirical_distribution(history: ScaledHistory, filled: Array, lookback: int) -> Empirical:
    """`filled` [window, step] are the latest values with their gaps interpolated."""
    values, mask = history.values, history.mask
    recent = filled[:, -RECENT:]
    seen = mask[:, -recent.shape[1] :]
    # A recent sample that lies in a gap altogether holds the last value.
    samples = ((recent, seen + (total(seen) == 0)), (values[:, -lookback:], mask[:, -lookback:]))
    sides = (order_statistics(*sample, LEVELS) for sample in samples)
    quantiles = [(below + above) / 2 for below, above in sides]
    spans = (RECENT, lookback, values.shape[1])
    means = [weighted_mean(values[:, -n:], mask[:, -n:]) for n in spans]
    return Empirical(
        stack(quantiles, quantiles[0].shape, values), namespace(values).concatenate(means, axis=1)
    )
