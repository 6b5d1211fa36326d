"""Bring the content of an earlier format up to date, one version at a time.

A step changes the content in place. It sees stored names, plain JSON values and NumPy arrays.
"""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rnnforecast.drivers.public_holidays import dated_names

Content = dict[str, Any]

FORMAT_VERSION = 2


def _date_the_holidays(content: Content) -> None:
    """Format 1 knew a holiday by its name in the `holidays` library, which may change."""
    drivers = content["model"]["drivers"]
    if drivers and drivers["holidays"]:
        readers = [*(drivers["effects"] or {}).get("terms", ()), *drivers["inputs"]]
        readers += (drivers["effects"] or {}).get("closers", ())
        names = {
            name
            for one in readers
            if re.fullmatch(r"--holidays .*name", one.get("driver") or one["name"])
            for category in one["categories"]
            for name in category.split("; ")
        }
        known = dated_names(drivers["holidays"], names, int(content["last_time"][:4]))
        drivers["known_holidays"] = [asdict(one) | {"days": list(one.days)} for one in known]


def _infer_absent(content: Content) -> None:
    """Version 1 stored "missing" where --absent was not given, which now lets the data decide."""
    if content["reading"]["absent"] == "missing":
        content["reading"]["absent"] = None


def _name_inputs(content: Content) -> None:
    if content["model"]["task"] is None:
        content["model"]["architecture"]["inputs"] = ["channels", "summary", "bases"]


# The steps from each version to the next.
_STEPS: dict[int, list[Callable[[Content], None]]] = {
    1: [_name_inputs, _date_the_holidays, _infer_absent],
}


def migrate(content: Content, version: int) -> None:
    for earlier in range(version, FORMAT_VERSION):
        for step in _STEPS[earlier]:
            step(content)
