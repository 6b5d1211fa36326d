"""Days on which the data always closes: a market's holidays, or the same days each year.

A rule is a market's code, a date ("12-25"), a day from Easter ("easter-2"), or a weekday of a month
("11-thu-4", "05-mon-last"). Days are counted from 1970.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools
from rnnforecast.panel import Ints

Closures = tuple[tuple[str, int], ...]  # each rule, and the first day on which it may hold

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_YEARS_SEARCHED = 12

_RULES_TRIED = 1000  # about; for the Bonferroni correction
_MAX_CLOSED_SHARE = 0.15
_MIN_MARKET_HOLIDAYS = 5


def is_closed(closures: Closures, days: Ints) -> Bools:
    which, distinct = pd.factorize(days)
    closed = np.zeros(len(distinct), bool)
    if closures and len(distinct):
        rules = _yearly_rules(distinct)
        for rule, since in closures:
            holds = _market(rule, distinct) if rule.isupper() else (rules == rule).any(0)
            closed |= holds & (distinct >= since)
    return closed[which]


def searched_days(seen: Ints) -> Ints:
    """The days among which to look for closures, given the sorted ones that have a row."""
    return np.arange(max(seen[0], seen[-1] - _YEARS_SEARCHED * 365), seen[-1] + 1)


def find_closures(days: Ints, missing: Bools, *, may_be_market: bool) -> Closures:
    """The rules that explain the `missing` ones among working days, where chance does not.

    Greedy set cover: a rule counts for the days that it alone explains since it last failed.
    """
    if missing.sum() < 2 or missing.mean() > _MAX_CLOSED_SHARE or np.ptp(days) < 330:
        return ()
    years = _years(days)
    unexplained, found = missing.copy(), []
    candidates = list(_markets(days, missing)) if may_be_market else []
    candidates = sorted(candidates, key=lambda c: (c[2].sum(), -c[1]))[-1:]
    candidates += sorted(_recurring(days, missing), key=lambda c: -c[2].sum())
    for rule, since, holds in candidates:
        own = holds & unexplained
        count = int(own.sum()) if rule.isupper() else len(set(years[own]))
        if count >= _least_count(rule, has_failed=since > days[0]):
            found.append((rule, since, count))
            unexplained &= ~holds
    by_chance = (unexplained.sum() + 1) / len(days)
    return tuple((rule, since) for rule, since, n in found if _RULES_TRIED * by_chance**n < 0.05)


def _least_count(rule: str, *, has_failed: bool) -> int:
    """To skip an open day is worse than to forecast a closed one, so unusual rules need more."""
    if rule.isupper():
        return _MIN_MARKET_HOLIDAYS * (4 if has_failed else 1)
    if has_failed:
        return 4
    is_usual = rule.count("-") < 2 or "mon" in rule or rule == "11-thu-4"
    return 2 if is_usual else 4


def _since_last_failure(days: Ints, missing: Bools, holds: Bools) -> tuple[int, Bools]:
    since = int(days.max(where=holds & ~missing, initial=days[0] - 1)) + 1
    return since, holds & (days >= since)


def _recurring(days: Ints, missing: Bools) -> Iterator[tuple[str, int, Bools]]:
    for rules in _yearly_rules(days):
        names, counts = np.unique(rules[missing], return_counts=True)
        for rule in names[(counts > 1) & (names != "")].tolist():
            yield rule, *_since_last_failure(days, missing, rules == rule)


def _markets(days: Ints, missing: Bools) -> Iterator[tuple[str, int, Bools]]:
    """The markets that were closed only on missing days, for the last year at least."""
    if missing.sum() < _MIN_MARKET_HOLIDAYS:
        return
    import holidays

    recent = days > days[-1] - 365
    for market in holidays.list_supported_financial():
        closed = _market(market, days[recent])
        if closed.sum() >= _MIN_MARKET_HOLIDAYS and missing[recent][closed].all():
            yield market, *_since_last_failure(days, missing, _market(market, days))


def _market(code: str, days: Ints) -> Bools:
    closed = [day for year in set(_years(days).tolist()) for day in _holidays(code, year)]
    return np.isin(days, closed)


@cache
def _holidays(code: str, year: int) -> list[int]:
    import holidays

    if code not in holidays.list_supported_financial():  # stored with a later library
        return []
    dates = np.array(list(holidays.financial_holidays(code, years=year)), "M8[D]")
    return [int(day) for day in dates.view(np.int64)]


def _years(days: Ints) -> Ints:
    return days.astype("M8[D]").astype("M8[Y]").view(np.int64) + 1970


def _yearly_rules(days: Ints) -> np.ndarray:
    """The rules [kind, day] that hold on each day, with "" for none of a kind."""
    easters = {y: (pd.Timestamp(y, 1, 1) + pd.offsets.Easter()).date() for y in set(_years(days))}
    rules = []
    for date in days.astype("M8[D]").tolist():
        from_easter = (date - easters[date.year]).days
        weekday = f"{date.month:02}-{WEEKDAYS[date.weekday()]}"
        is_last = (date + timedelta(days=7)).month != date.month
        rules.append((
            f"{date.month:02}-{date.day:02}",
            f"easter{from_easter:+}" * (-48 <= from_easter <= 60),  # Carnival to Corpus Christi
            f"{weekday}-last" * is_last,
            f"{weekday}-{(date.day + 6) // 7}",
        ))  # fmt: skip
    return np.array(rules).T
