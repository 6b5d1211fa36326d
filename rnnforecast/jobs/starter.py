"""A first jobs file, and the crontab line that runs it."""

import itertools
import json
import re
import shlex
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.data.sources import STDIN, named_sources, source_files
from rnnforecast.errors import InputError
from rnnforecast.jobs.file import GROUPS, PATH_METAVARS, parse_jobs
from rnnforecast.settings.reading import ReadSettings

FORECASTS = "forecasts"
_HEADER = f"""\
# Paths are relative to this file. The reading, model, output and guard options are keys too.

[batch]
# parallel = 2
# prometheus = "rnnforecast.prom"

[defaults]
model = "models/{{job}}.rnnf"
output = "{FORECASTS}/{{job}}.csv"  # or .parquet, .json, .xlsx; {{date}} gives a file a day
"""
_SUGGESTIONS = {
    "horizon": "14",
    "max_age": '"2d"  # fail when the data stops arriving',
    "retrain_after": '"30d"',
    "time_limit": '"6h"',
}


def write_starter(path: Path, sources: Sequence[str], options: Mapping[str, Any]) -> None:
    """One job for each source, with these options."""
    if path.exists():
        raise InputError(
            f"{path} exists already. Add the job to it, name another file with --jobs, or leave "
            "out DATA to see only the crontab line."
        )
    source_files(sources)  # A mistyped name is better found now than by cron.
    keys = _keys(options, path)
    # How a file is read is no default: it would break the next job that is added by hand.
    reading = [keys.pop(key) for key in ReadSettings.names() if key in keys]
    lines = [*keys.values()]
    lines += [f"# {key} = {text}" for key, text in _SUGGESTIONS.items() if key not in keys]
    for name, source in zip(_job_names(sources), sources, strict=True):
        table = name if name.isascii() else _toml(name)
        lines += ["", f"[jobs.{table}]", f"data = {_toml(_relative(source, path))}", *reading]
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


def _keys(options: Mapping[str, Any], jobs_file: Path) -> dict[str, str]:
    """Each option's line of TOML."""
    lines = {}
    for group in GROUPS.values():
        settings = group.pick(options)
        for key in (key for key in group.names() if key in options):
            value = getattr(settings, key)
            if group.__dataclass_fields__[key].metadata["option"].metavar in PATH_METAVARS:
                value = _relative(value, jobs_file)
            lines[key] = f"{key} = {_toml(value)}"
    return lines


def _job_names(sources: Sequence[str]) -> list[str]:
    """After each file or folder. `metrics/*.csv` is named after its folder."""
    names: list[str] = []
    for source in sources:
        path = Path(source).absolute()
        stem = path.name.split(".")[0]
        stem = path.parent.name if stem == "*" else stem
        base = re.sub(r"[^\w-]+", "_", stem).strip("_-") or "job"
        numbered = (f"{base}_{number}" for number in itertools.count(2))
        names.append(next(name for name in itertools.chain([base], numbered) if name not in names))
    return names


def _relative(source: str, jobs_file: Path) -> str:
    """Relative if it lies below the jobs file, so that their folder can move."""
    if source == STDIN:
        raise InputError("A job cannot read standard input. Name a file.")
    located = Path(*named_sources(source))
    inside = located.is_relative_to(jobs_file.parent)
    return (located.relative_to(jobs_file.parent) if inside else located).as_posix()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
