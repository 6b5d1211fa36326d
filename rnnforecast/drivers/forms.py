"""What kind of column a driver is, and so its simplest terms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnnforecast.core.classifier.signals import centre_and_scale
from rnnforecast.drivers.terms import Term, log_ratios
from rnnforecast.panel import Driver, Floats, Ints

_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95)  # quantiles at which a curve may bend
_MOST_CATEGORIES = 64
_STRAY_SALES = 0.02  # of the rows that a driver marks as closed
_LUCK = -12  # the log chance of so many zeros by accident


def describe(driver: Driver, values: Floats) -> Term | None:
    """The driver's simplest term, which records the `values` that it takes. None if it has none."""
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    if driver.categories is None:
        centre, scale = centre_and_scale(known)
        seen = (float(known.min()), float(known.max()))
        # A flag or a discount has no effect while it is off.
        middle = float(np.quantile(known, 0.5, method="lower"))
        if (known == 0).mean() >= 0.4 or (known == middle).mean() >= 0.5:
            centre = 0.0 if (known == 0).mean() >= 0.4 else middle
        return Term(driver=driver.name, shape="line", centre=centre, scale=scale, seen=seen)
    counts = np.bincount(known.astype(np.int64))
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)]
    common = np.array(sorted(common, key=driver.categories.__getitem__))
    return Term(
        driver=driver.name,
        shape="categories",
        categories=tuple(driver.categories[code] for code in common),
        shares=tuple((counts[common] / counts[common].sum()).tolist()),
    )


def plain_terms(driver: Driver, values: Floats) -> Iterator[Term]:
    """For the `values` that the driver takes in training. None if it is constant."""
    term = describe(driver, values)
    if term is None or (len(term.categories) < 2 and term.seen[0] == term.seen[1]):
        return
    yield term
    known = values[~np.isnan(values)]
    if not term.categories and len(distinct := np.unique(known)) > 2:
        knots = np.unique(np.quantile(distinct[1:-1], _KNOTS, method="nearest"))
        spread = np.unique(np.quantile(known, _KNOTS, method="nearest").clip(*knots[[0, -1]]))
        # A discount that is mostly zero would otherwise bend in one place only.
        knots = spread if len(spread) == len(_KNOTS) else knots
        yield replace(term, shape="curve", knots=tuple(knots.tolist()))


def is_relative(driver: Driver, values: Floats, usual: Floats) -> bool:
    """As for a price, which differs less in time than between series: a tenth off counts."""
    known = ~np.isnan(values)
    if driver.categories is not None or not known.any() or values[known].min() <= 0:
        return False
    spread = log_ratios(values[known], usual[known]).std()
    return bool(1e-9 < spread < min(np.log(values[known]).std() / 1.2, 1))


def blank_term(driver: Driver, values: Floats, series: Ints, target: Floats) -> Term | None:
    """If a blank says "none", as in a column of events. Rows come by series, in time order."""
    blank = np.isnan(values)
    # Blanks before a series' first value may only say that nobody kept a record yet, and those
    # beside a zero that the export had no row there.
    telling = blank[(np.maximum.accumulate(np.where(blank, -1, series)) == series) & (target != 0)]
    is_mark = driver.categories is not None or len(np.unique(values[~blank])) == 1
    if not len(telling) or telling.mean() <= (0.2 if is_mark else 0.5):
        return None
    return Term(driver=driver.name, shape="blank", centre=float(blank.mean()))


def closing_term(driver: Driver, values: Floats, series: Ints, target: Floats) -> Term | None:
    """The value, or the categories, at which the target is zero: the shop is shut."""
    is_zero, known = target == 0, ~np.isnan(values)
    if not (is_zero & known).any():
        return None

    def closes(value: float) -> bool:
        marked = values == value
        if marked[known].all() or is_zero[marked].mean() < 1 - _STRAY_SALES:
            return False
        sales = np.bincount(series[marked], ~is_zero[marked])
        if ((sales > 1) & (2 * sales > np.bincount(series[marked]))).any():  # one shop stays open
            return False
        rest = known & ~marked
        zeros, rows = (np.bincount(series[rest], w, series[-1] + 1) for w in (is_zero[rest], None))
        return bool(np.log((zeros + 1) / (rows + 1))[series[marked]].sum() < _LUCK)

    if driver.categories is None:
        ends = filter(closes, (float(values[known].min()), float(values[known].max())))
        return next((Term(driver=driver.name, shape="equal", centre=end) for end in ends), None)
    codes = filter(closes, np.unique(values[is_zero & known])[:_MOST_CATEGORIES])
    names = tuple(sorted(driver.categories[int(code)] for code in codes))
    return Term(driver=driver.name, shape="equal", categories=names) if names else None
