"""Whole generated series for each frequency, from yearly to minutes."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from rnnforecast.core.pretraining import seasons, trends
from rnnforecast.core.pretraining.draws import Draws, standardise
from rnnforecast.core.pretraining.measuring import gaps, measure

# By steps in a year: the share of series that are one firm's noisy sales, not a smooth aggregate.
_SALES = {1: 0.12, 4: 0.38, 12: 0.56, 52: 0.4}
# Trading days in months, and pay days and quarter ends in weeks: period, chance and largest size.
_MINOR_CYCLES = {12: ((2.874, 0.15, 2),), 52: ((4.348, 0.3, 4), (13.045, 0.12, 2))}


@dataclass(frozen=True)
class Seasonality:
    """The periods that the network is told of. A series need not follow them."""

    kind: Literal["coarse", "daily", "fine", "free"]
    periods: tuple[float, ...]


def generate(draw: Draws, seasonality: Seasonality, lengths: Tensor) -> Tensor:
    """[series, step] in double precision. Only the last `lengths` [series, 1] steps have values."""
    exact = draw.chance(
        {"coarse": 0.015, "daily": 0.04, "fine": 0.15, "free": 0.14}[seasonality.kind]
    )
    compose = _coarse if seasonality.kind == "coarse" else _frequent
    path, season, step_size = compose(draw, seasonality, exact.float())
    path = path + trends.disturbances(draw)
    cycle = seasonality.periods[0] if seasonality.periods else 1
    clean = trends.exact_path(draw) / cycle**0.5 + season * draw.log_uniform(1, 30)
    gentle = trends.gentle_path(draw, cycle) + standardise(season) * draw.log_uniform(3, 150)
    clean = torch.where(draw.chance(0.65 if seasonality.kind == "fine" else 0.3), gentle, clean)
    used = draw.time >= draw.length - lengths
    values = measure(
        draw,
        torch.where(exact, clean, path + season),
        used,
        step_size=step_size,
        counts={"daily": 0.18, "coarse": 0.15}.get(seasonality.kind, 0.12),
        # Few items come and go within a history of days or hours.
        staples=0.15 if seasonality.kind == "coarse" else 0.7,
    )
    return torch.where(used & ~gaps(draw), values, torch.nan).double()


def generate_steady(draw: Draws, seasonality: Seasonality, lengths: Tensor) -> Tensor:
    """Like `generate`: a level times fixed seasons and plain noise, on which events stand out."""
    age = (draw.time - draw.length) / lengths
    logs = draw.size(0.5, 0.02, 1.5) * draw.uniform(-0.5, 1) * age * (lengths / 80).clamp(max=1)
    for period in seasonality.periods:
        is_yearly_wave = period > 300 and seasonality.kind == "daily"
        size = draw.size(0.5 if is_yearly_wave else 0.85, 0.04, 0.5)
        logs = logs + size * seasons.fixed_season(draw, period)
    noise = draw.log_uniform(0.004, 0.25)
    wandering = draw.size(0.35, 0.2, 1.5) * draw.wander(draw.log_uniform(1, 100))
    values = (
        draw.log_uniform(30, 1e5) * (logs + noise * (draw.white() + wandering)).clamp(-9, 9).exp()
    )
    return torch.where(age >= -1, values, torch.nan).double()


def _coarse(draw: Draws, seasonality: Seasonality, exact: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Yearly to weekly data, whose longest period is the year."""
    year = seasonality.periods[-1] if seasonality.periods else 1.0
    is_sales = draw.chance(_SALES[round(year)])
    noise = torch.where(
        is_sales, draw.log_uniform(0.6, 6) * year**0.5, draw.size(0.4, 0.15, 1) * year**0.3
    )
    unit = (1 + noise**2).sqrt()
    path = (trends.economic_path(draw, year) + noise * trends.sampling_noise(draw, year)) / unit
    yearly_shock = torch.where(is_sales, draw.log_uniform(0.025, 0.15), draw.log_uniform(0.01, 0.2))
    step_size = (yearly_shock / year**0.5 * unit).minimum(draw.uniform(0.2, 0.5))

    kind = draw.uniform()
    other = torch.where(kind < 0.05, trends.operational_path(draw, 4), trends.market_path(draw))
    is_other = kind < (0.1 if year < 50 else 0.25)
    path = torch.where(is_other, other, path)
    step_size = torch.where(is_other, draw.log_uniform(0.005, 0.2), step_size)
    if not seasonality.periods:
        return path, torch.zeros_like(path), step_size
    size = torch.where(is_sales, draw.size(0.75, 0.35, 8), draw.size(0.42, 0.4, 14))
    season = size * seasons.season(draw, year, exact)
    # The stronger a season, the more its shape moves from one year to the next.
    echo = draw.size(0.8, 0.2, 0.7) * size.clamp(max=4) ** 0.6 * seasons.echo(draw, year)
    # A peak is higher in one year than in the next.
    peaks = draw.size(0.3, 0.04, 0.25) * season * draw.white()
    season = season + (echo + peaks) * (1 - exact)
    for period, chance, largest in _MINOR_CYCLES.get(round(year), ()):
        minor = draw.size(chance, 0.2, largest) * seasons.season(draw, period, exact, pace=0.4)
        season = season + minor * (1 - exact)
    return path, season, step_size


def _frequent(
    draw: Draws, seasonality: Seasonality, exact: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    periods = seasonality.periods
    short = periods[0] if periods else 12.0
    kind = draw.uniform()
    walks = {"daily": 0.25, "fine": 0.1, "free": 0.3}[seasonality.kind]
    other = torch.where(kind < walks * 0.6, trends.market_path(draw), _noisy_growth(draw))
    path = torch.where(kind < walks, other, trends.operational_path(draw, short))
    present = torch.where(kind < walks, 0.2, 0.9 if seasonality.kind == "fine" else 0.85)
    size = draw.size(present, *((0.8, 45) if seasonality.kind == "fine" else (0.4, 16)))

    if seasonality.kind == "daily":
        year = 365.25 * short / 7
        season = size * seasons.working_year(draw, round(short), year, exact)
        yearly = draw.size(present * 0.8, 0.3, 5) * seasons.season(draw, year, exact)
        monthly = draw.size(0.12, 0.2, 2) * seasons.season(draw, year / 12, exact)
        season = season + (yearly + monthly) * (1 - exact)
    elif seasonality.kind == "fine":
        days = round(periods[1] / short) if len(periods) > 1 else 7
        season = size * seasons.nested_season(draw, round(short), days, exact)
    else:
        season = torch.zeros_like(path)
        for period in periods:
            season = season + draw.size(0.8, 0.5, 20) * seasons.season(draw, period, exact)
    if periods:
        echo = seasons.echo(draw, short) * draw.size(0.35, 0.1, 0.7) * (size > 0)
        # Busy times are noisy times.
        swell = (draw.size(0.4, 0.1, 0.7) * (season / (size + 1)).clamp(-2, 2)).exp()
        path = (path + echo) * torch.where(kind < walks, 1, swell)
    step_size = torch.where(
        kind < walks, draw.log_uniform(0.002, 0.1), draw.log_uniform(0.015, 0.4)
    )
    return path, season, step_size


def _noisy_growth(draw: Draws) -> Tensor:
    noise = draw.size(0.6, 0.3, 20)
    path = trends.economic_path(draw, 100) + noise * trends.sampling_noise(draw, 100)
    return path / (1 + noise**2).sqrt()
