"""Find the calendar that a set of times follows."""

from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools, Codes, sorted_distinct
from rnnforecast.data.calendars.calendar import EVERY_DAY, MONDAY, MONTH_END, Calendar, months_of
from rnnforecast.data.calendars.placement import exact_share, nearest
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND, WEEK
from rnnforecast.data.times import STEP, Times, stamps
from rnnforecast.panel import Ints

_SAMPLE_ROWS = 100_000
_ROUND_STEPS = np.array([
    *(1000 * n for n in (1, 2, 5, 10, 20, 25, 40, 50, 100, 200, 250, 500)),
    *(unit * n for unit in (SECOND, MINUTE) for n in (1, 2, 3, 5, 6, 10, 15, 20, 30)),
    *(HOUR * n for n in (1, 2, 3, 4, 6, 8, 12)),
    *(DAY, WEEK, 2 * WEEK),
])  # fmt: skip


def consecutive_times(times: Times, series: Codes) -> tuple[Ints, Ints]:
    """Pairs of times that follow one another within a series, from a sample of the series."""
    stride = max(len(series) // _SAMPLE_ROWS, 1)
    sampled = series <= np.quantile(series[::stride], 1 / stride, method="higher")
    if np.count_nonzero(sampled) > 4 * _SAMPLE_ROWS:  # a long series: its first stretch will do
        early = times.wall <= np.quantile(times.wall[::stride], min(2 / stride, 1), method="higher")
        sampled &= early[times.codes]
    rows = np.flatnonzero(sampled)
    wall, owner = times.wall[times.codes[rows]], series[rows]
    order = np.lexsort((wall, owner))
    wall, owner = wall[order], owner[order]
    paired = (np.diff(owner) == 0) & (np.diff(wall) != 0)
    if paired.any():
        return wall[:-1][paired], wall[1:][paired]
    wall = sorted_distinct(times.wall)
    return wall[:-1], wall[1:]


def infer_calendar(times: Times, series: Codes) -> Calendar | None:
    """None if the times are irregular, or too few to tell."""
    before, after = consecutive_times(times, series)
    if not len(before):
        return None if times.has_dates else Calendar("step", STEP, int(times.wall[0]) % STEP)
    wall = times.wall[:: max(len(times.wall) // _SAMPLE_ROWS, 1)]
    monthly = _monthly(before, after, wall) if times.has_dates else None
    calendar = monthly or _evenly_spaced(after - before, wall, times)
    if calendar and calendar.has_dates and calendar.step_length >= WEEK:
        # A stretch of days or weeks fits no coarser calendar, though most of the rows may.
        for step in (DAY, WEEK) if calendar.step_length > 3 * WEEK else (DAY,):
            is_step = after - before == step
            if np.convolve(is_step, np.ones(4, np.int64)).max() == 4:
                phase = _phase(after[is_step] - MONDAY, step)
                calendar = Calendar("time", step, phase, zone=times.zone)
                break
    if calendar is None or calendar.unit != "time":
        return calendar
    return replace(calendar, opening=_opening_hours(calendar, times.wall))


def mode(values: Ints) -> tuple[int, float]:
    """The most frequent value, the smallest if there are several, and its share."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), float(counts.max() / len(values))


def _monthly(before: Ints, after: Ints, wall: Ints) -> Calendar | None:
    gaps = after - before
    if (typical := np.median(gaps)) < 9 * DAY:
        return None
    months = months_of(after) - months_of(before)
    clock = mode(wall % DAY)[0]
    if typical <= 23 * DAY:
        return _within_months(wall, round(30.4 * DAY / gaps[gaps <= 2 * typical].mean()), clock)
    if typical < 27 * DAY or np.mean(months == 0) > 0.05:
        return None
    step, usual = mode(months[months > 0])
    if np.mean(months % step != 0) > 0.05:
        step = int(np.gcd.reduce(months))
    plain = Calendar("month", step, mode(months_of(wall) % step)[0], clock=clock)
    dates = stamps(wall)
    day, weekday = (mode(np.asarray(part, np.int64))[0] for part in (dates.day, dates.day_of_week))
    one_weekday = "".join(str(int(i == weekday)) for i in range(7))
    anchors = [(d, mask) for mask in (EVERY_DAY, "1111100") for d in (MONTH_END, day, 1)]
    anchors += [(d, one_weekday) for d in (1, 8, 15, 22, MONTH_END)]
    candidates = [replace(plain, days=(d,), weekmask=mask) for d, mask in anchors]
    best, share = _best_fit(candidates, wall)
    if share < 1 and len(gaps) > 2 and mode(gaps)[1] > 0.9 and mode(gaps)[0] < 365 * DAY:
        return None  # every four weeks, say
    in_whole_weeks = len(gaps) > 5 and not np.any(gaps % WEEK)
    if share < 1 and in_whole_weeks and np.mean(gaps[3:] == gaps[:-3]) > 0.8:
        return None  # quarters of 4, 4 and 5 weeks
    return best if share > 0.6 or usual > 0.8 else None


def _within_months(wall: Ints, count: int, clock: int) -> Calendar | None:
    """The calendar of `count` fixed days in each month, such as the 15th and the last."""
    if count < 2 or len(wall) < 2 * count:
        return None
    dates = stamps(wall)
    candidates = []
    for days in (dates.day, np.where(dates.is_month_end, MONTH_END, dates.day)):
        commonest = np.sort(np.argsort(-np.bincount(days, minlength=32), kind="stable")[:count])
        candidates += [
            Calendar("month", 1, days=tuple(commonest.tolist()), weekmask=mask, clock=clock)
            for mask in (EVERY_DAY, "1111100")
        ]
    best, share = _best_fit(candidates, wall)
    return best if share > 0.95 else None


def _best_fit(candidates: list[Calendar], wall: Ints) -> tuple[Calendar, float]:
    shares = [np.mean(c.wall(nearest(c, wall)[0]) // DAY == wall // DAY) for c in candidates]
    return candidates[int(np.argmax(shares))], float(max(shares))


def _evenly_spaced(gaps: Ints, wall: Ints, times: Times) -> Calendar | None:
    def grid(step: int) -> Calendar:
        if not times.has_dates:
            return Calendar("step", step, mode(wall % step)[0])
        return Calendar("time", step, _phase(wall - MONDAY, step), zone=times.zone)

    usual, usual_share = mode(gaps)
    finest = int(np.gcd.reduce(gaps))
    if usual_share > 0.5 and exact_share(grid(usual), wall) == 1:
        return grid(usual)
    typical = np.quantile(gaps, 0.5, method="lower")
    rounded = int(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / typical)))])
    if times.has_dates and abs(typical / rounded - 1) < 0.1:
        steady = (
            rounded < DAY or np.mean(np.abs(gaps / rounded - np.round(gaps / rounded)) < 0.2) > 0.8
        )
        # Weekly series need not share their weekday, but each must keep to one.
        weekly = (
            rounded < WEEK or mode(wall // DAY % 7)[1] >= 0.75 or np.mean(gaps % WEEK == 0) > 0.9
        )
        if steady and weekly and nearest(grid(rounded), wall)[1].mean() >= 0.95:
            return grid(rounded)
    if not times.has_dates and usual_share < 0.5 and finest % STEP:  # elapsed seconds, with jitter
        step = round(float(f"{np.mean(gaps[gaps < 1.5 * typical]):.2g}"))
        elapsed = Calendar("step", step, _phase(wall, step))
        if nearest(elapsed, wall)[1].mean() >= 0.95:
            return elapsed
    if usual_share > 0.5 and exact_share(grid(usual), wall) >= 0.95:
        return grid(usual)
    if times.has_dates and usual == finest and usual_share > 0.8 and DAY % usual == 0:
        return replace(grid(usual), phase=0, labels="start")  # each series at its own offset
    if usual > finest and usual_share > 0.8 and len(gaps) > 10:
        return None  # regular, but not on one grid
    whole_days = times.has_dates and finest % DAY == 0
    if (whole_days or typical <= 4 * finest) and exact_share(grid(finest), wall) == 1:
        return grid(finest)
    return grid(DAY) if times.has_dates and not np.any(wall % DAY) and usual_share < 0.8 else None


def _phase(elapsed: Ints, step: int) -> int:
    """Where in a step the times fall. If they scatter, a round place near their middle."""
    exact, share = mode(elapsed % step)
    if share > 0.5 or (step == WEEK and mode(elapsed % DAY)[1] > 0.9):
        return exact
    angle = np.angle(np.exp(2j * np.pi * (elapsed % step / step)).mean())
    middle = angle / (2 * np.pi) * step
    if abs(middle) <= min(step / 12, MINUTE):
        return 0
    grain = next((unit for unit in (MINUTE, SECOND, 1000) if 30 * unit <= step), 1)
    return round(middle / grain) * grain % step


def _opening_hours(calendar: Calendar, wall: Ints) -> tuple[tuple[int, int], ...]:
    """The steps of the week that occur, where their absence from the rest is no accident."""
    if DAY % calendar.step or calendar.step < SECOND:
        return ()
    wall = sorted_distinct(wall)
    if len(wall) > 4 * _SAMPLE_ROWS:
        wall = wall[np.searchsorted(wall, wall[-1] - 8 * WEEK) :]
    ticks = sorted_distinct(nearest(calendar, wall)[0])
    per_week = WEEK // calendar.step
    seen, chances = (counts.reshape(7, -1) for counts in _slot_counts(ticks, per_week))
    dates = sorted_distinct(ticks // (per_week // 7))
    days = _open_slots(*_slot_counts(dates, 7), weekend=True)
    hours = _open_slots(seen[days].sum(0), chances[days].sum(0))
    is_open = days[:, None] & hours
    is_open[is_open] = _open_slots(seen[is_open], chances[is_open])  # a short Saturday, say
    if is_open.all() or is_open.sum() < 2:
        return ()
    edges = np.flatnonzero(np.diff(is_open.ravel(), prepend=False, append=False))
    return tuple((int(start), int(stop)) for start, stop in edges.reshape(-1, 2))


def _slot_counts(ticks: Ints, cycle: int) -> tuple[Ints, Ints]:
    """For each place in a cycle, how often it had a row and how often it came round."""
    rounds, rest = divmod(int(ticks[-1] - ticks[0]) + 1, cycle)
    chances = rounds + ((np.arange(cycle) - ticks[0]) % cycle < rest)
    return np.bincount(ticks % cycle, minlength=cycle), chances


def _open_slots(seen: Ints, chances: Ints, *, weekend: bool = False) -> Bools:
    """Which slots are open, from how often each had a row and how often it might have."""
    rates = seen / np.maximum(chances, 1)
    closed = (rates <= 0.05 * np.median(rates[seen > 0])) & (chances > 0)
    if not closed.any():
        return ~closed
    fill = seen[~closed].sum() / chances[~closed].sum()
    if weekend and fill > 0.8 and closed.tolist() == [False] * 5 + [True] * 2:
        return ~closed
    # One outage closes every slot once, so it takes more than chance and more than a few times.
    occasions = chances[closed].min()
    p_value = len(seen) * (1 - min(fill, 0.95)) ** occasions
    return ~closed if occasions >= 3 and (p_value < 0.01 or fill == 1) else np.ones_like(closed)
