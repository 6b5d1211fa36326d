"""A first jobs file, and the crontab line that runs it."""

import itertools
import json
import re
import shlex
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rnnforecast import atomic, urls
from rnnforecast.data import read
from rnnforecast.data.sources import STDIN, named_sources, source_files
from rnnforecast.errors import GuardError, InputError, RnnForecastError
from rnnforecast.jobs.feed import check_alive
from rnnforecast.jobs.file import GROUPS, PATH_METAVARS, parse_jobs
from rnnforecast.jobs.job import Job
from rnnforecast.notices import collected, warn
from rnnforecast.settings.durations import NEVER, parse_duration
from rnnforecast.settings.reading import ReadSettings

_HEADER = """\
# Paths are relative to this file. The reading, model, output and guard options are keys too.

[batch]
# parallel = 2
# prometheus = "{{file}}.prom"

[defaults]
model = "models/{folder}{{job}}.rnnf"
output = "forecasts/{folder}{{job}}.csv"  # or .parquet, .json, .xlsx; {{date}} gives a file a day
"""
_SUGGESTIONS = {
    "horizon": "14",
    "max_age": '"2d"  # fail when the data stops arriving',
    "retrain_after": '"30d"',
    "time_limit": '"6h"',
}


def write_starter(path: Path, sources: Sequence[str], options: Mapping[str, Any]) -> Path:
    """One job for each source, with these options. Returns the folder of the forecasts."""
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
    # Each further jobs file of a folder gets folders of its own.
    head = _HEADER.format(folder="" if path.stem == "jobs" else "{file}/") + "\n".join(lines) + "\n"
    tables = []
    for name, source in zip(_job_names(sources), sources, strict=True):
        title, data = name if name.isascii() else _toml(name), _toml(_relative(source, path))
        tables.append("\n".join(["", f"[jobs.{title}]", f"data = {data}", *reading]))
    jobs = parse_jobs(head + "\n".join(tables), path).jobs
    for index, (job, source) in enumerate(zip(jobs, sources, strict=True)):
        if job.guards.max_age is None and _is_old(job, source):
            tables[index] += f'\nmax_age = "{NEVER}"  # remove this once the data is up to date'
            warn(
                "old-data",
                f"{urls.public(source)} is so old that its whole forecast lies in the past, which "
                f'would fail the job. It was given max_age = "{NEVER}".',
            )
    if _is_under_a_day(horizon := jobs[0].training.horizon):
        warn(
            "short-horizon",
            f"The crontab line runs once a day, and --horizon {horizon} covers only part of one. "
            "Give a horizon of 1d or more, or edit the line to run more often.",
        )
    if any(map(urls.has_secret, [*sources, *options.values()])):
        warn(
            "password-not-kept",
            "The jobs file holds no password. Put it in ~/.pgpass or in cron's environment.",
        )
    atomic.write_bytes(path, (head + "\n".join(tables) + "\n").encode())
    return Path(jobs[0].settings.output).parent


def _is_under_a_day(horizon: int | str | None) -> bool:
    with suppress(InputError):  # a number of steps, or a date
        return parse_duration(str(horizon), option="--horizon").seconds < 86_400
    return False


def _is_old(job: Job, source: str) -> bool:
    with suppress(RnnForecastError), collected(forward=False):  # A dry run says what is wrong.
        try:
            check_alive(job, read(source, job.full_reading))
        except GuardError:
            return True
    return False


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
        url = urls.parse(source)
        path = Path(url.place if url else source).absolute()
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
    if urls.is_url(source):
        url = urls.public(urls.located(source, Path.cwd()))
        return url.replace(f":///{jobs_file.parent.as_posix()}/", ":///", 1)
    located = Path(*named_sources(source))
    inside = located.is_relative_to(jobs_file.parent)
    return (located.relative_to(jobs_file.parent) if inside else located).as_posix()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
