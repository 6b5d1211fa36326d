"""A place's holidays and weekends, from the `holidays` library."""

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import numpy as np

from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import notify
from rnnforecast.panel import Ints, Panel
from rnnforecast.wording import quoted

HOLIDAYS = "--holidays"
_ESTIMATED = re.compile(r" \(estimated\)|, estimated")  # marks lunar dates that are still ahead


@dataclass(frozen=True, kw_only=True)
class Holiday:
    """As a model knows it. The library renames holidays, so they are recognised by their days."""

    place: str
    name: str
    days: tuple[int, ...]  # since 1970

    @property
    def moves(self) -> bool:
        """By more than a week from year to year, as those of the moon do."""
        firsts = np.array(self.days)[np.diff(self.days, prepend=-np.inf) > 7]
        return bool((abs((np.diff(firsts) + 182) % 365 - 182) > 7).any())


@dataclass(frozen=True)
class Year:
    holidays: tuple[tuple[int, str], ...]  # days since 1970, with a name each
    weekend: np.ndarray  # [day of the year]
    made_up: tuple[int, ...]  # weekend days that are worked, in exchange for a day off
    is_covered: bool


def places_of(panel: Panel, option: str) -> np.ndarray:
    """Each series' country or region; empty where its cell in the column is blank."""
    if option not in panel.attributes:
        _calendar(option.strip().upper(), f"{HOLIDAYS} {option}", ", or a column of them")
        return np.full(len(panel), option.strip().upper(), object)
    places = np.array([text.strip().upper() for text in panel.attributes[option]], object)
    for place, first in zip(*np.unique(places, return_index=True), strict=True):
        cell = f"{quoted(panel.name(first))} has {quoted(panel.attributes[option][first])}"
        if place:
            _calendar(place, f"{HOLIDAYS} {option}: {cell}")
    return places


def years_of(days: Ints) -> Ints:
    return np.asarray(days).astype("M8[D]").astype("M8[Y]").astype(np.int64) + 1970


@lru_cache(maxsize=4096)
def year_in(place: str, year: int) -> Year:
    import holidays

    days = np.arange(*np.array([year - 1970, year - 1969]).astype("M8[Y]"), dtype="M8[D]")
    if not place or not 1 < year < 9999:
        return Year((), ~np.is_busday(days), (), is_covered=not place)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")  # the library warns of years in which it lacks some dates
        found = holidays.country_holidays(
            **_calendar(place, HOLIDAYS), years=year, language="en_US", expand=False
        )
    is_whole = not any(issubclass(warning.category, UserWarning) for warning in caught)
    named = ((day, name) for day in sorted(found) for name in found.get_list(day))
    return Year(
        tuple((_day(day), _ESTIMATED.sub("", name)) for day, name in named if day.year == year),
        np.array([found.is_weekend(day) for day in days.tolist()]),
        tuple(map(_day, found.weekend_workdays)),
        is_whole and found.start_year <= year <= found.end_year,
    )


def require_years(place: str, years: Iterable[int], fix: str) -> None:
    if lacking := [year for year in years if not year_in(place, year).is_covered]:
        runs = np.split(lacking, np.flatnonzero(np.diff(lacking) > 1) + 1)
        named = " and ".join(f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs)
        raise InputError(f"{HOLIDAYS}: the holidays of {place} are not known for {named}. {fix}")


def holidays_in(place: str, years: Iterable[int]) -> tuple[Holiday, ...]:
    days: dict[str, list[int]] = {}
    for day, name in (pair for year in years for pair in year_in(place, year).holidays):
        days.setdefault(name, []).append(day)
    return tuple(Holiday(place=place, name=name, days=tuple(days[name])) for name in days)


def recognised(place: str, years: Iterable[int], known: Sequence[Holiday]) -> Iterator[Holiday]:
    """The holidays of these years, each under the name of the `known` one that shares its days."""
    known = [holiday for holiday in known if holiday.place == place]
    learned = np.unique(years_of(np.array([day for one in known for day in one.days], np.int64)))
    names = {}
    for now in holidays_in(place, learned.tolist()):
        days = set(now.days)
        shared = [len(days & set(old.days)) / min(len(days), len(old.days)) for old in known]
        # Another holiday may fall on the same day once, so a like number of days settles a tie.
        best = max(
            range(len(known)),
            key=lambda i: (
                shared[i],
                -abs(len(known[i].days) - len(days)),
                known[i].name == now.name,
            ),
        )
        if shared[best] > 0.5:
            names[now.name] = known[best].name
    for now in holidays_in(place, years):
        yield Holiday(place=place, name=names.get(now.name, now.name), days=now.days)


def dated_names(place: str, names: Collection[str], last_year: int) -> Iterator[Holiday]:
    """For holidays that are known by name alone, up to a year.

    A name that the library has lost goes to the most similar of those that are new in it.
    """
    place, names = place.strip().upper(), {_ESTIMATED.sub("", name) for name in names}
    found = {one.name: one for one in holidays_in(place, range(last_year - 20, last_year + 1))}
    yield from (found[name] for name in sorted(names & found.keys()))
    # Training has seen every holiday that comes each year, so these cannot have had their name.
    new = {name for name, one in found.items() if name not in names and len(one.days) > 15}
    for name in sorted(names - found.keys()):
        if close := get_close_matches(name, new, 1, cutoff=0.0 if len(new) == 1 else 0.5):
            new.remove(close[0])
            yield replace(found[close[0]], name=name)
        else:
            notify("drivers", f"{HOLIDAYS}: {quoted(name)} is no longer known. Train again.")


def _day(date: Any) -> int:
    return int(np.datetime64(date, "D").astype(np.int64))


@lru_cache(maxsize=1024)
def _calendar(place: str, where: str, other: str = "") -> dict[str, Any]:
    import holidays

    country, _, region = place.partition("-")
    try:
        regions = {name.upper(): name for name in holidays.country_holidays(country).subdivisions}
    except NotImplementedError:
        raise InputError(
            f"{where}: give a country's ISO code, such as US or DE, or a region's, such as "
            f"AU-VIC{other}.{suggestion(country, holidays.list_supported_countries())}"
        ) from None
    if region and region not in regions:
        choices = ", ".join(regions.values()) or "none"
        raise InputError(f"{where}: no region {quoted(region)}. {country} has {choices}.")
    return {"country": country, "subdiv": regions.get(region)}
