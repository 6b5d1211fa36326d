"""Read a jobs file, and report everything that is wrong with it before any job runs."""

import dataclasses
import glob
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from rnnforecast import urls
from rnnforecast.errors import InputError, suggestion
from rnnforecast.jobs.job import Job
from rnnforecast.jobs.paths import check_paths
from rnnforecast.jobs.sharing import conflict, last_publication
from rnnforecast.settings.base import Settings
from rnnforecast.settings.durations import parse_duration
from rnnforecast.settings.jobs import BatchSettings

S = TypeVar("S", bound=Settings)

GROUPS = Job.groups()
JOB_KEYS = tuple(name for group in GROUPS.values() for name in group.names())
PATH_METAVARS = ("FILE", "MODEL")
_SPAN_METAVARS = ("SPAN", "DURATION")
_WRITTEN = ("model", "output", "plot", "crossings", "review", "explain")
_LOCAL = ("model", "init", "plot", *BatchSettings.names())
_TABLES = ("batch", "defaults", "jobs")


@dataclass(frozen=True)
class JobsFile:
    path: Path
    settings: BatchSettings
    jobs: tuple[Job, ...]

    @property
    def archive(self) -> Path:
        return Path(self.settings.archive)

    def select(self, names: Iterable[str]) -> tuple[Job, ...]:
        """The named jobs in the file's order, or all of them if none is named."""
        wanted, known = set(names), [job.name for job in self.jobs]
        for name in sorted(wanted.difference(known)):
            hint = suggestion(name, known) or f" It has: {', '.join(known)}."
            raise InputError(f'{self.path} has no job "{name}".{hint}')
        return tuple(job for job in self.jobs if not wanted or job.name in wanted)


def load_jobs(path: str | Path) -> JobsFile:
    """A job whose files another jobs file has taken gets its own file's name before theirs."""
    path = Path(path).absolute()
    text = _read(path)
    file, others = _as_last_run(text, path), neighbours(path)
    stems = {
        job.name: f"{path.stem}-{job.name}" if conflict(job, others) else job.stem
        for job in file.jobs
    }
    return parse_jobs(text, path, stems)


def neighbours(path: Path) -> list[Job]:
    """The jobs of the other jobs files in the same folder."""
    jobs: list[Job] = []
    for other in sorted(path.parent.glob("*.toml")):
        with suppress(InputError, OSError):  # Not every TOML file is one.
            if other.is_file() and other != path:
                jobs += _as_last_run(_read(other), other).jobs
    return jobs


def _as_last_run(text: str, path: Path) -> JobsFile:
    last = {job.name: last_publication(job) for job in parse_jobs(text, path).jobs}
    return parse_jobs(text, path, {name: each.stem for name, each in last.items() if each})


def parse_jobs(text: str, path: Path, stems: Mapping[str, str] | None = None) -> JobsFile:
    document, problems = _parse(text, path), _Problems(path)
    for key in sorted(document.keys() - _TABLES):
        hint = suggestion(key, _TABLES) or " Keys go under [defaults], [jobs.NAME] or [batch]."
        problems.add("", f'"{key}" is not expected at the top of the file.{hint}')

    settings, jobs = BatchSettings(), []
    options = _options(document.get("batch", {}), BatchSettings.names(), "[batch]", problems)
    with problems.collecting("[batch]"):
        settings = _build(BatchSettings, options, path)
    defaults = _options(document.get("defaults", {}), JOB_KEYS, "[defaults]", problems)
    inherited = _groups(defaults, path, ("NAME", "NAME"), "[defaults]", problems)
    for name, table in _job_tables(document, problems).items():
        place = f"[jobs.{name}]"
        options = _options(table, JOB_KEYS, place, problems)
        options = options if len(inherited) < len(GROUPS) else defaults | options
        if not (defaults | options).get("data"):
            problems.add(place, 'there is no data key. Add data = "FILE".')
        stem, archive = (stems or {}).get(name, name), Path(settings.archive)
        groups = _groups(options, path, (name, stem), place, problems)
        if len(groups) == len(GROUPS):
            jobs.append(Job(name=name, stem=stem, jobs_file=path, archive=archive, **groups))
    problems.stop_if_any()

    for place, problem in check_paths(path, settings, jobs):
        problems.add(place, problem)
    problems.stop_if_any()
    return JobsFile(path, settings, tuple(jobs))


class _Problems:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[str] = []

    def add(self, place: str, problem: str) -> None:
        self._lines.append(f"{self._path}{place and ', '}{place}: {problem}")

    @contextmanager
    def collecting(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(place, str(error).removeprefix("--"))

    def stop_if_any(self) -> None:
        if self._lines:
            raise InputError("\n".join(self._lines))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(
            f"There is no jobs file at {path}. `rnnforecast schedule DATA` writes one."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise _not_toml(path, "is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(
            path,
            f"is not valid TOML: {error}. Text and durations need quotes, as in "
            "horizon = \"4w\"; paths with backslashes need single ones, as in 'C:\\data'.",
        ) from None


def _not_toml(path: Path, fault: str) -> InputError:
    if path.suffix.lower() not in (".toml", ""):  # more likely data than a jobs file with a fault
        fault += " If this is data, `rnnforecast schedule DATA` writes a jobs file for it."
    return InputError(f"{path} {fault}")


def _job_tables(document: Mapping[str, Any], problems: _Problems) -> dict[str, Any]:
    tables = document.get("jobs")
    if not isinstance(tables, dict) or not tables:
        problems.add("", "there are no jobs. Start each with a line such as [jobs.sales].")
        return {}
    for name in tables:
        if not re.fullmatch(r"\w[\w .-]*", name):
            rule = "names files too, so it takes only letters, digits, spaces and . _ -"
            problems.add(f"[jobs.{name}]", f"a job's name {rule}")
    return tables


def _options(table: Any, known: tuple[str, ...], place: str, problems: _Problems) -> dict[str, Any]:
    """A table's known keys. `max-age` and `max_age` are the same key."""
    if not isinstance(table, dict):
        problems.add(place, f"this must be a table: a line {place}, with its keys below it.")
        return {}
    options: dict[str, Any] = {}
    for typed, value in table.items():
        key = typed.lstrip("-").replace("-", "_")
        if key in options:
            problems.add(place, f'"{typed}" is given twice. Remove one.')
        elif key in known:
            options[key] = value
        elif key in BatchSettings.names():
            problems.add(place, f'"{typed}" is for the whole batch. Move it under [batch].')
        elif key in JOB_KEYS:
            problems.add(place, f'"{typed}" is for jobs. Move it under [defaults] or [jobs.NAME].')
        else:
            problems.add(place, f'"{typed}" is not a key.{suggestion(key.lower(), known)}')
    return options


def _groups(
    options: Mapping[str, Any], path: Path, job: tuple[str, str], place: str, problems: _Problems
) -> dict[str, Any]:
    """Those groups of settings that are valid."""
    groups = {}
    for name, group in GROUPS.items():
        with problems.collecting(place):
            groups[name] = _build(group, options, path, *job)
    return groups


def _build(
    group: type[S], options: Mapping[str, Any], path: Path, name: str = "{job}", stem: str = "{job}"
) -> S:
    """The settings, with durations checked and paths made absolute."""
    settings, paths = group.pick(options), {}
    for field in dataclasses.fields(settings):
        value, metavar = getattr(settings, field.name), field.metadata["option"].metavar
        items = value if isinstance(value, tuple) else () if value is None else (value,)
        if metavar in _SPAN_METAVARS:
            for text in (item for item in items if isinstance(item, str)):
                # A last date is read with the data's calendar.
                if not (field.name == "horizon" and re.search(r"\d{4}", text)):
                    parse_duration(text, option=field.name)
        elif metavar in PATH_METAVARS and items:
            names = {"{file}": path.stem, "{job}": stem if field.name in _WRITTEN else name}
            located = tuple(_locate(item, field.name, path.parent, names) for item in items)
            paths[field.name] = located if isinstance(value, tuple) else located[0]
        elif field.name == "output_table" and value:
            paths[field.name] = value.replace("{job}", name)
    return settings.updated(**paths)


def _locate(text: str, key: str, folder: Path, names: Mapping[str, str]) -> str:
    if text.strip() in ("", "-") or "\0" in text:
        raise InputError(f"{key} must name a file, not {text!r}.")
    for placeholder, name in names.items():
        text = text.replace(placeholder, name)
    if urls.is_url(text):
        if key in _LOCAL:
            raise InputError(f"{key} must be a local file, not {urls.public(text)}.")
        return urls.located(text, folder)
    if key == "data" and glob.has_magic(text) and not (folder / text).exists():
        folder = Path(glob.escape(str(folder)))
    try:
        return str(folder / Path(text).expanduser())
    except RuntimeError:
        raise InputError(f'{key}: the home folder in "{text}" is unknown. Spell it out.') from None
