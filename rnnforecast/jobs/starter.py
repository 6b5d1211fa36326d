"""A first jobs file, and the crontab line that runs it."""

import json
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.errors import InputError
from rnnforecast.jobs.file import GROUPS, PATH_METAVARS, parse_jobs

_HEADER = """\
# Paths are relative to this file. Any option of `train` or `predict` is also a key.

[batch]
# parallel = 2
# prometheus = "rnnforecast.prom"

[defaults]
model = "models/{job}.rnnf"
output = "forecasts/{job}.csv"  # or .parquet, .json, .xlsx; {date} gives a file for each day
"""
_SUGGESTIONS = {
    "horizon": "14",
    "max_age": '"2d"  # fail when the data stops arriving',
    "retrain_after": '"30d"',
    "time_limit": '"6h"',
}


def write_starter(path: Path, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    """One job for each source, with `options` as their defaults."""
    if path.exists():
        raise InputError(
            f"{path} exists already. Add the job to it, name another file with --jobs, or leave "
            "out DATA to see only the crontab line."
        )
    defaults = {}
    for group in GROUPS.values():
        settings = group.pick(options)
        for key in (key for key in group.names() if key in options):
            value = getattr(settings, key)
            is_path = group.__dataclass_fields__[key].metadata["option"].metavar in PATH_METAVARS
            defaults[key] = _relative(value, path) if is_path else value
    lines = [f"{key} = {_toml(value)}" for key, value in defaults.items()]
    lines += [f"# {key} = {text}" for key, text in _SUGGESTIONS.items() if key not in defaults]
    for name, source in zip(_job_names(sources), sources, strict=True):
        key = name if name.isascii() else _toml(name)
        lines += ["", f"[jobs.{key}]", f"data = {_toml(_relative(source, path))}"]
    text = _HEADER + "\n".join(lines) + "\n"
    parse_jobs(text, path)
    atomic.write_bytes(path, text.encode())


def crontab_line(path: Path, at: str) -> str:
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at.strip())
    if not match:
        raise InputError(f'--at takes a time of day such as 06:00 or 23:30, not "{at}".')
    script = Path(sysconfig.get_path("scripts"), "rnnforecast")
    program = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "rnnforecast"]
    command = shlex.join([*program, "batch", str(path), "--quiet"])
    # To cron, a bare % ends the command.
    return f"{int(match[2])} {int(match[1])} * * * " + command.replace("%", r"\%")


def _job_names(sources: Sequence[str]) -> list[str]:
    names: list[str] = []
    for source in sources:
        stem = Path(source).absolute().name.split(".")[0]
        name = base = re.sub(r"[^\w-]+", "_", stem).strip("_-") or "job"
        while name in names:
            name = f"{base}_{sum(taken.startswith(base) for taken in names) + 1}"
        names.append(name)
    return names


def _relative(source: str, jobs_file: Path) -> str:
    """Relative if it lies below the jobs file, so that their folder can move."""
    if source == "-":
        raise InputError("A job cannot read standard input. Name a file.")
    located = Path(os.path.abspath(source))  # noqa: PTH100 (resolve would follow a "latest" link)
    inside = located.is_relative_to(jobs_file.parent)
    return (located.relative_to(jobs_file.parent) if inside else located).as_posix()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
