"""What a column's name says about its role."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rnnforecast.data.table import folded

TARGET_NAMES = ("y", "value", "target")

_DATE_WORDS = {
    *("date", "dates", "datetime", "timestamp", "time", "ds", "dt", "ts", "when", "period"),
    *("day", "week", "month", "quarter", "year", "hour", "epoch", "unix", "unixtime"),
    *("yyyymmdd", "yyyymm", "yearmonth", "yearweek", "periode", "periodo", "período", "woche"),
    *("datum", "zeit", "zeitstempel", "monat", "jahr", "fecha", "mois", "année", "дата"),
    *("日期", "时间", "時間", "日付", "年月", "年月日", "日時", "날짜"),
}
_STEP_NAMES = {"step", "steps", "t", "timestep", "time step", "time idx", "tick", "cycle", "frame"}
_COUNTER_NAMES = {"no", "nr", "n", "index", "idx", "row", "rownames", "column 1", "unnamed 0", ""}
_ID_WORDS = {
    *("id", "series", "sku", "store", "item", "product", "shop", "station", "sensor", "site"),
    *("meter", "ticker", "symbol", "dept", "location", "region", "country", "machine", "device"),
}
_DRIVER_WORDS = {
    *("price", "prices", "promo", "promotion", "discount", "deal", "offer", "campaign", "holiday"),
    *("event", "temp", "temperature", "weather", "rain", "precipitation", "humidity", "spend"),
    *("forecast", "plan", "planned", "budget", "scheduled", "preis", "aktion", "precio", "prix"),
}
_OUTCOME_WORDS = {
    *("sales", "sold", "demand", "units", "quantity", "qty", "orders", "revenue", "turnover"),
    *("load", "consumption", "usage", "volume", "count", "visits", "visitors", "guests", "calls"),
    *("customers", "rentals", "traffic", "requests", "actual", "actuals", "profit", "cost"),
    *("costs", "umsatz", "absatz", "menge", "ventas", "ventes"),
}
_PARTS = {
    "year": ("year", "yr", "yyyy", "yy", "jahr", "año", "ano", "année", "年"),
    "quarter": ("quarter", "qtr", "quartal"),
    "month": ("month", "mo", "mon", "mnth", "mm", "monat", "mes", "mois", "月"),
    "week": ("week", "wk", "kw", "woche", "iso week", "week number", "week no", "week of year"),
    "day": ("day", "dy", "dd", "tag", "día", "dia", "jour", "日", "day of month"),
    "yearday": ("doy", "day of year", "dayofyear", "yday"),
    "hour": ("hour", "hr", "hh", "stunde", "hora", "heure", "hour ending", "he", "时"),
    "minute": ("minute", "min", "mi", "mn"),
    "second": ("second", "sec", "ss"),
}
_PART_NAMES = {name: part for part, names in _PARTS.items() for name in names}


@lru_cache(maxsize=1024)
def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_time_name(name: str) -> bool:
    """Whether a name mentions time at all: "Order Date", but also "sales per day"."""
    return not _DATE_WORDS.isdisjoint(_words(name))


def is_only_time_name(name: str) -> bool:
    """Whether a name says time and nothing else: "date", "Time (s)", but not "response time"."""
    words = _words(re.sub(r"[(\[].*", "", name))
    plain = _DATE_WORDS | {"utc", "gmt", "local", "decimal", "s", "ms", "id", "key", "number", "no"}
    plain |= {"nth", "index", "elapsed", "sec", "seconds"}
    return (is_time_name(" ".join(words)) and set(words) <= plain) or is_step_name(name)


def is_date_name(name: str) -> bool:
    return mentions(name, "date", "datetime", "timestamp", "datum", "fecha", "ds", "yyyymmdd")


def mentions(name: str, *words: str) -> bool:
    return not set(words).isdisjoint(_words(name))


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column_\d+|Unnamed: \d+", name))


def is_step_name(name: str) -> bool:
    return " ".join(_words(name)) in _STEP_NAMES


def is_counter_name(name: str) -> bool:
    return " ".join(_words(name)) in _COUNTER_NAMES


def is_id_name(name: str) -> bool:
    words = [w for w in _words(name) if w not in ("nbr", "no", "number", "code", "name", "key")]
    return bool(words) and words[-1] in _ID_WORDS and "per" not in words


def is_driver_name(name: str) -> bool:
    return mentions(name, *_DRIVER_WORDS)


def is_outcome_name(name: str) -> bool:
    return mentions(name, *_OUTCOME_WORDS)


def is_machine_name(name: str) -> bool:
    """As "host" and "server id" do, but not "instance type"."""
    words = [word for word in _words(name) if word not in ("id", "name", "ip")] or [""]
    return words[-1] in ("host", "hostname", "server", "instance", "node", "pod", "container", "vm")


def is_angle_name(name: str) -> bool:
    words = ("direction", "dir", "wd", "wdir", "winddir", "bearing", "heading", "azimuth", "angle")
    return mentions(name, *words, "windrichtung", "winddirection", "dirección")


def is_percentage_name(name: str) -> bool:
    return "%" in name or mentions(name, "pct", "percent", "percentage")


def is_remark_name(name: str) -> bool:
    """Whether a column of text says something of the row's value, or restates its time."""
    words = ("status", "flag", "note", "notes", "comment", "term", "semester")
    return is_time_name(name) or mentions(name, *words)


def is_log_key_name(name: str) -> bool:
    """Whether a column names a party to an event, where a user wants the total over all of them."""
    return mentions(
        name, "customer", "client", "user", "order", "invoice", "transaction", "session"
    )


def time_part(name: str) -> str | None:
    """The part of a time that a column of this name holds: "year", "month" and so on."""
    return _PART_NAMES.get(" ".join(_words(name)))


def shared_stem(names: Sequence[str]) -> str:
    """What stands before both "year" and a shorter period, as in OrderYear and OrderMonth."""
    for stem in (name[:-4] for name in names if name.lower().endswith("year")):
        parts = {time_part(name.removeprefix(stem)) for name in names if name.startswith(stem)}
        if parts & {"quarter", "month", "week"}:
            return stem
    return ""


def is_reference_name(name: str) -> bool:
    """Whether a numeric column of this name points to something and measures nothing."""
    words = _words(name) or [""]
    pointers = ("id", "code", "zip", "lat", "latitude", "lon", "long", "lng", "longitude")
    return words[-1] in pointers or " ".join(words) in _COUNTER_NAMES - {"column 1", "index", "n"}
