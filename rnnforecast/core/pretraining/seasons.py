"""Seasons that change with time, weekends and holidays. Each has about unit size."""

import math

import torch
from torch import Tensor

from rnnforecast.core.pretraining.draws import Draws, standardise


def season(draw: Draws, period: float, steadiness: Tensor, pace: float = 1.0) -> Tensor:
    """One repeating shape whose size and form drift; gently where `steadiness` is one."""
    start = draw.uniform(0, period).floor()
    pattern = _along(draw, _shape(draw, period), period, start)
    return _evolve(draw, pattern, period, steadiness, pace)


def fixed_season(draw: Draws, period: float) -> Tensor:
    return _along(draw, _shape(draw, period), period, draw.uniform(0, period).floor())


def nested_season(draw: Draws, day: int, days: int, steadiness: Tensor) -> Tensor:
    """A daily shape within a week: quiet weekends, a mood for each weekday, and days off."""
    start = draw.uniform(0, day * days).floor()
    day_number = ((draw.time + start) // day).long()
    count = draw.length // day + days + 2
    shape = _shape(draw, day)
    lowest = shape.amin(1, keepdim=True)
    likeness = draw.uniform(0.2, 1)
    rest_shape = likeness * shape + (1 - likeness) * _shape(draw, day)
    rest_shape = lowest + (rest_shape - lowest) * draw.uniform(0.1, 1.2)
    working, resting = (_along(draw, table, day, start) for table in (shape, rest_shape))

    weekly = draw.chance(0.72 - 0.4 * steadiness)
    off = _days_off(draw, days).gather(1, day_number % days)
    holidays = draw.chance(draw.size(0.4, 0.005, 0.04) * (1 - steadiness), count)
    off = torch.maximum(off, holidays.gather(1, day_number))
    pattern = torch.lerp(working, resting, off * weekly)
    by_weekday = draw.normal(days).gather(1, day_number % days) * weekly * draw.size(0.7, 0.02, 0.2)
    by_day = draw.normal(count).gather(1, day_number) * draw.size(0.5, 0.015, 0.2)
    # Weather stretches the day's peak for days on end, and leaves the night much as it is.
    weather = draw.glide(day * draw.log_uniform(0.7, 8), day * draw.log_uniform(0.03, 0.25))
    weather = (weather * draw.size(0.5, 0.05, 0.45)).expm1()
    stretch = by_weekday * (1 - steadiness * draw.chance(0.7)) + (by_day + weather) * (
        1 - steadiness
    )
    pattern = pattern + (pattern - lowest * draw.uniform(1, 1.8)) * stretch
    own = _along(draw, _shape(draw, day * days), day * days, start)
    return _evolve(draw, pattern, day, steadiness) + own * weekly * draw.size(0.5, 0.03, 0.5)


def working_year(draw: Draws, week: int, year: float, steadiness: Tensor) -> Tensor:
    """Daily data: a weekly shape, and holidays on fixed dates or on fixed weekdays."""
    start = draw.uniform(0, week).floor()
    weekday = ((draw.time + start) % week).long()
    weekend = draw.chance(0.6 if week == 7 else 0.1)
    table = standardise(
        _days_off(draw, week) * -1.0 + draw.log_uniform(0.02, 0.3) * draw.normal(week)
    )
    table = torch.where(weekend, table, _shape(draw, week))
    pattern = table.gather(1, weekday)

    date = (draw.time + draw.uniform(0, year)) % year
    closed = torch.zeros_like(pattern)
    for _ in range(8):
        since = (date - draw.uniform(0, year)) % year
        duration = torch.where(draw.chance(0.75), 1, draw.log_uniform(2, 14).floor())
        anchored = (since < week) & (weekday == draw.uniform(0, week - 2).long())
        days = torch.where(draw.chance(0.4), anchored, since < duration)
        depth = torch.where(duration > 1, draw.uniform(0.15, 0.7), draw.uniform(0.5, 1.15))
        closed = torch.maximum(closed, days * depth * draw.chance(0.8))
    closed = torch.maximum(closed, draw.events(draw.size(0.4, 0.001, 0.01)) * draw.uniform(0.3, 1))
    beside = torch.maximum(closed.roll(1, 1), closed.roll(-1, 1)) * draw.uniform(0, 0.35)
    closed = torch.maximum(closed, beside) * draw.chance(0.7) * (1 - steadiness)
    low = table.amin(1, keepdim=True) - draw.size(0.6, 0.1, 2)
    holiday = torch.where(draw.chance(0.8), low, draw.uniform(1, 5))
    pattern = torch.lerp(pattern, holiday.expand_as(pattern), closed)
    pattern = pattern * torch.where(weekend, 1, -1 + 2 * draw.chance(0.7))
    # The weekend's share often follows the time of year.
    swell = draw.size(0.4, 0.03, 0.3) * torch.sin(2 * math.pi * date / year) * (1 - steadiness)
    return _evolve(draw, pattern * (1 + swell), week, steadiness, pace=0.5)


def echo(draw: Draws, period: float) -> Tensor:
    """Noise that returns a cycle later, as in a seasonal ARIMA process."""
    cycles = (draw.time / period).round()
    taps = (draw.time == (cycles * period).round()) * draw.uniform(0.4, 1.15).clamp(
        max=1
    ) ** cycles.clamp(max=60)
    source = draw.wander(draw.log_uniform(0.1, 0.3 + period / 6))
    return draw.convolve(source, taps * (cycles < 60))


def _days_off(draw: Draws, days: int) -> Tensor:
    """[series, day]: 1 for the last day of the week, and some of it for the days before."""
    off = torch.zeros(draw.series, days)
    off[:, -1:] = 1
    off[:, -2:-1] = draw.uniform(0.3, 1.3).clamp(max=1) * draw.chance(0.85)
    return off


def _shape(draw: Draws, period: float) -> Tensor:
    """[series, phase]: smooth waves, rush hours, opening hours, or a value for each phase."""
    points = round(period) if period == round(period) else max(32, round(period))
    phase = torch.arange(points)[None] / points
    harmonic = torch.arange(points // 2 + 1)[None]
    falloff = draw.uniform(0.0 if period <= 13 else 0.7, 3)
    kept = (harmonic > 0) & (harmonic <= draw.log_uniform(1, 4 * points))
    kept = kept & (harmonic <= period / 2)
    spectrum = torch.complex(draw.normal(points // 2 + 1), draw.normal(points // 2 + 1))
    waves = standardise(torch.fft.irfft(spectrum * kept / harmonic.clamp(min=1) ** falloff, points))

    def distance() -> Tensor:
        return ((phase - draw.uniform()) % 1 - 0.5).abs()

    peaks = sum(
        draw.size(chance, 0.3, 1)
        * (-((distance() / draw.log_uniform(0.5 / period, 0.2 + 0.5 / period)) ** 2)).exp()
        for chance in (1, 0.6, 0.3)
    )
    opening = torch.sigmoid((draw.uniform(0.15, 0.38) - distance()) / draw.log_uniform(0.003, 0.06))
    kind = draw.uniform()
    peaks = standardise(peaks * torch.where(draw.chance(0.8), 1, -1))
    drawn = torch.where(kind < 0.25, peaks, standardise(opening) + draw.size(0.7, 0.1, 1) * peaks)
    shape = torch.where(kind < 0.45, drawn + draw.log_uniform(0.03, 0.6) * waves, waves)
    return standardise(shape + draw.size(0.4, 0.02, 0.4) * draw.normal(points) * (period > 3))


def _along(draw: Draws, table: Tensor, period: float, start: Tensor) -> Tensor:
    """Repeat `table` [series, phase] along time."""
    points = table.shape[1]
    place = (draw.time + start) % period * (points / period)
    below = place.floor().long() % points
    return torch.lerp(table.gather(1, below), table.gather(1, (below + 1) % points), place % 1)


def _evolve(
    draw: Draws, pattern: Tensor, period: float, steadiness: Tensor, pace: float = 1.0
) -> Tensor:
    freedom = torch.where(steadiness > 0, draw.size(0.7, 0.05, 0.8), 1)

    def drift(probability: float, low: float, high: float) -> Tensor:
        memory = period * draw.log_uniform(4, 60) / pace
        smooth = draw.glide(memory, period * (0.4 + steadiness * draw.log_uniform(1, 12)))
        return smooth * draw.size(probability, low, high) * pace * freedom

    pattern = pattern * drift(0.75, 0.05, 0.45).exp()
    for _ in range(2):
        other = _along(draw, _shape(draw, period), period, draw.uniform(0, period).floor())
        pattern = pattern + other * drift(0.6, 0.05, 0.6)
    return pattern
