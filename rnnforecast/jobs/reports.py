"""What a batch leaves for people and monitors: run records, a log, a summary and a textfile."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.errors import RnnForecastError
from rnnforecast.jobs import prometheus
from rnnforecast.jobs.archive import opened
from rnnforecast.jobs.file import JobsFile
from rnnforecast.jobs.job import Job, Outcome, timestamp
from rnnforecast.notices import Notice
from rnnforecast.output.text import printable
from rnnforecast.wording import counted

SCHEMA_VERSION = 1
LOG_BYTES = 5_000_000  # then it becomes NAME.1, in place of the one before


class JobsFailed(RnnForecastError):
    exit_code = 3


class Reports:
    """A report that cannot be written stops no job. `raise_for_failures` tells of it."""

    def __init__(self, file: JobsFile, jobs: Sequence[Job], *, dry_run: bool) -> None:
        self.dry_run = dry_run
        self.notices: list[Notice] = []  # about the batch, not any one job
        self._problems: list[str] = []
        self._file = file
        self._jobs = {job.name: job for job in jobs}
        self._outcomes: dict[str, Outcome] = {}
        self._started = _now()

    def raise_for_failures(self) -> None:
        failed = [self._outcomes[name] for name in self._jobs if self._outcomes[name].exit_code]
        if failed:
            verb = "would fail" if self.dry_run else "failed"
            lines = [f"{len(failed):,} of {counted(len(self._jobs), 'job')} {verb}."]
            lines += [f"{job.name} (exit code {job.exit_code}): {job.reason}" for job in failed]
            raise JobsFailed("\n".join(lines + self._problems))
        if self._problems:
            raise RnnForecastError("\n".join(["The jobs ran, but:", *self._problems]))

    def summary(self) -> dict[str, Any]:
        return {
            "schema_version": SCHEMA_VERSION,
            "started": self._started,
            "dry_run": self.dry_run,
            "jobs": [self._outcomes[name].report() for name in self._jobs],
            "notices": [asdict(notice) for notice in self.notices],
        }

    def start(self, notices: Iterable[Notice]) -> None:
        self.notices += notices
        self._log("batch", [*map(_line, self.notices), ("INFO", f"started {self._file.path}")])

    def add(self, outcome: Outcome) -> None:
        self._outcomes[outcome.name] = outcome
        if self.dry_run:
            return
        lines = [*map(_line, outcome.notices)]
        lines += [("ERROR", line) for line in (outcome.traceback or "").splitlines()]
        lines.append(("ERROR" if outcome.exit_code else "INFO", outcome.headline()))
        self._log(outcome.name, lines)
        with self._collecting_errors(), opened(self._file.archive) as archive:
            archive.record(outcome, keep=self._jobs[outcome.name].settings.keep)

    def abandon(self, error: BaseException) -> None:
        """Fail the jobs that have no outcome, so that no report shows an earlier night as this."""
        code, reason = 1, f"The batch was stopped before this job finished: {_cause(error)}."
        if isinstance(error, RnnForecastError):
            code, reason = error.exit_code, str(error)
        for name in self._jobs.keys() - self._outcomes.keys():
            self.add(Outcome(name=name, started=_now(), exit_code=code, reason=reason))

    def finish(self) -> None:
        settings = self._file.settings
        with self._collecting_errors():
            text = json.dumps(self.summary(), indent=2, allow_nan=False)
            atomic.write_bytes(settings.summary, f"{text}\n".encode())
        if settings.prometheus is None:
            return
        # Jobs that were not selected keep their series, or their alerts would go quiet.
        latest: dict[str, Outcome] = {}
        publications = {}
        with self._collecting_errors(), opened(self._file.archive) as archive:
            for job in self._file.jobs:
                latest |= {run.name: run for run in archive.runs(job.name, limit=1)}
                publications[job.name] = archive.publication(job)
        with self._collecting_errors():
            outcomes = (latest | self._outcomes).values()
            text = prometheus.textfile(self._file.path, outcomes, publications)
            atomic.write_bytes(settings.prometheus, text.encode(errors="replace"))

    def _log(self, subject: str, lines: Iterable[tuple[str, str]]) -> None:
        path = Path(self._file.settings.log)
        with self._collecting_errors():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_file() and path.stat().st_size > LOG_BYTES:
                    path.replace(f"{path}.1")
                with path.open("a", encoding="utf-8", errors="replace") as log:
                    for level, text in lines:
                        log.write(f"{_now()} {level} {subject}: {_one_line(text)}\n")
            except OSError as error:
                raise RnnForecastError(f"Cannot write the log {path}: {error.strerror}.") from error

    @contextmanager
    def _collecting_errors(self) -> Iterator[None]:
        try:
            yield
        except RnnForecastError as error:
            if str(error) not in self._problems:
                self._problems.append(str(error))


def _now() -> str:
    return timestamp(datetime.now(UTC))


def _line(notice: Notice) -> tuple[str, str]:
    return notice.level.upper(), f"{notice.message} [{notice.code}]"


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def _cause(error: BaseException) -> str:
    return "Ctrl-C" if isinstance(error, KeyboardInterrupt) else str(error) or type(error).__name__
