"""Whole generated series for each rhythm of data, from yearly to minutes."""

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


def generate(draw: Draws, rhythm: Seasonality, lengths: Tensor) -> Tensor:
    """[series, step] in double precision. Only the last `lengths` [series, 1] steps have values."""
    exact = draw.chance({"coarse": 0.015, "daily": 0.04, "fine": 0.15, "free": 0.14}[rhythm.kind])
    compose = _coarse if rhythm.kind == "coarse" else _frequent
    path, season, step_size = compose(draw, rhythm, exact.float())
    path = path + trends.disturbances(draw)
    cycle = rhythm.periods[0] if rhythm.periods else 1
    clean = trends.exact_path(draw) / cycle**0.5 + season * draw.log_uniform(1, 30)
    gentle = trends.gentle_path(draw, cycle) + standardise(season) * draw.log_uniform(3, 150)
    clean = torch.where(draw.chance(0.65 if rhythm.kind == "fine" else 0.3), gentle, clean)
    used = draw.time >= draw.length - lengths
    values = measure(
        draw,
        torch.where(exact, clean, path + season),
        used,
        step_size=step_size,
        counts=0.12 if rhythm.kind != "daily" else 0.18,
        # Few items come and go within a history of days or hours.
        staples=0.15 if rhythm.kind == "coarse" else 0.7,
    )
    return torch.where(used & ~gaps(draw), values, torch.nan).double()


def _coarse(draw: Draws, rhythm: Seasonality, exact: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Yearly to weekly data, whose longest period is the year."""
    year = rhythm.periods[-1] if rhythm.periods else 1.0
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
    if not rhythm.periods:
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


def _frequent(draw: Draws, rhythm: Seasonality, exact: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    periods = rhythm.periods
    short = periods[0] if periods else 12.0
    kind = draw.uniform()
    walks = {"daily": 0.25, "fine": 0.1, "free": 0.3}[rhythm.kind]
    other = torch.where(kind < walks * 0.6, trends.market_path(draw), _noisy_growth(draw))
    path = torch.where(kind < walks, other, trends.operational_path(draw, short))
    present = torch.where(kind < walks, 0.2, 0.9 if rhythm.kind == "fine" else 0.85)
    size = draw.size(present, *((0.8, 45) if rhythm.kind == "fine" else (0.4, 16)))

    if rhythm.kind == "daily":
        year = 365.25 * short / 7
        season = size * seasons.working_year(draw, round(short), year, exact)
        yearly = draw.size(present * 0.8, 0.3, 5) * seasons.season(draw, year, exact)
        monthly = draw.size(0.12, 0.2, 2) * seasons.season(draw, year / 12, exact)
        season = season + (yearly + monthly) * (1 - exact)
    elif rhythm.kind == "fine":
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
