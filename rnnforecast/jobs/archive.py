"""The SQLite archive of a jobs file: runs, forecasts, their scores, and each job's state."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.jobs.job import Job, Outcome, span, timestamp
from rnnforecast.notices import warn

SCHEMA_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"rnnf")
_SECONDS_TO_WAIT = 120
_SCHEMA_1 = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS jobs (
    job TEXT PRIMARY KEY, model TEXT, judged_since TEXT, cooldown_from TEXT, last_success TEXT,
    feed TEXT, rows INTEGER, points INTEGER, last_tick INTEGER, drifted_from REAL
);
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY, job TEXT NOT NULL, started TEXT NOT NULL, seconds REAL,
    exit_code INTEGER, reason TEXT, action TEXT, why TEXT, model TEXT, origin TEXT, output TEXT,
    live TEXT
);
CREATE INDEX IF NOT EXISTS runs_by_job ON runs (job, started);
CREATE TABLE IF NOT EXISTS forecasts (
    id INTEGER PRIMARY KEY, job TEXT NOT NULL, origin TEXT NOT NULL, model TEXT NOT NULL,
    made TEXT NOT NULL, settled INTEGER NOT NULL DEFAULT 0, points BLOB NOT NULL,
    UNIQUE (job, origin, model)
);
CREATE TABLE IF NOT EXISTS actuals (
    forecast INTEGER PRIMARY KEY REFERENCES forecasts ON DELETE CASCADE, points BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS scores (
    forecast INTEGER REFERENCES forecasts ON DELETE CASCADE, tick INTEGER,
    points INTEGER, size REAL, error REAL, naive_error REAL,
    scaled_points INTEGER, scaled_error REAL, naive_scaled_error REAL,
    inside_80 INTEGER, inside_95 INTEGER,
    PRIMARY KEY (forecast, tick)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS surprises (
    forecast INTEGER REFERENCES forecasts ON DELETE CASCADE, series TEXT, time TEXT, tick INTEGER,
    actual REAL, expected REAL, lo_95 REAL, hi_95 REAL
);
CREATE INDEX IF NOT EXISTS surprises_by_forecast ON surprises (forecast);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
COMMIT;
"""
# Schema 2 adds these. Schema 1 did not count a night that alerted as a success, nor name the file.
_TABLES_2 = """
CREATE TABLE IF NOT EXISTS {database}.snapshots (job TEXT PRIMARY KEY, layout TEXT, content BLOB);
CREATE TABLE IF NOT EXISTS {database}.publications (
    job TEXT, file TEXT, at TEXT NOT NULL, stem TEXT NOT NULL, gauges TEXT, PRIMARY KEY (job, file)
);
INSERT OR IGNORE INTO publications SELECT job, '', max(at), job, NULL FROM (
    SELECT job, started AS at FROM runs WHERE output IS NOT NULL
    UNION SELECT job, last_success FROM jobs WHERE last_success IS NOT NULL
) GROUP BY job;
"""
_RUN_FIELDS = (
    "started",
    "seconds",
    "exit_code",
    "reason",
    "action",
    "why",
    "model",
    "origin",
    "output",
)


@dataclass(kw_only=True)
class JobState:
    """What one run of a job leaves for the next."""

    job: str
    model: str | None = None  # the fingerprint of the model last used
    judged_since: str = ""  # errors of forecasts made earlier are not held against the model
    cooldown_from: str | None = None
    drifted_from: float | None = None  # the usual MASE, held while the model stays far above it
    feed: str | None = None  # the data and reading options that the sizes below describe
    rows: int = 0
    points: int = 0


@dataclass(frozen=True, kw_only=True)
class Publication:
    """The last time that a job wrote its output."""

    at: str
    stem: str  # as `Job.stem`
    gauges: dict[str, Any] | None = None  # from `series_gauges`


class DamagedArchive(RnnForecastError):
    pass


class Archive:
    def __init__(self, connection: sqlite3.Connection, *, dry_run: bool) -> None:
        self._connection = connection
        self._dry_run = dry_run

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's changes or none. A dry run's last only until it closes."""
        nested = self._connection.in_transaction
        if not nested:
            self._connection.execute("BEGIN IMMEDIATE")
        if nested or self._dry_run:
            yield
        else:
            with self._connection:
                yield

    def query(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        return [dict(row) for row in self._connection.execute(sql, parameters)]

    def put(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Insert rows, each in place of any that has the same key."""
        for row in rows:
            marks = ", ".join("?" * len(row))
            sql = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
            self._connection.execute(sql, tuple(row.values()))

    def state(self, job: str) -> JobState:
        columns = ", ".join(field.name for field in dataclasses.fields(JobState))
        rows = self.query(f"SELECT {columns} FROM jobs WHERE job = ?", job)
        return JobState(**rows[0]) if rows else JobState(job=job)

    def save_state(self, state: JobState) -> None:
        self.put("jobs", [dataclasses.asdict(state)])

    def publication(self, job: Job) -> Publication | None:
        sql = "SELECT * FROM publications WHERE job = ? AND file IN (?, '')"
        for row in self.query(sql, job.name, job.jobs_file.name):
            gauges = json.loads(row["gauges"] or "null")
            return Publication(at=row["at"], stem=row["stem"], gauges=gauges)
        return None

    def save_publication(self, job: Job, publication: Publication) -> None:
        self.query("DELETE FROM publications WHERE job = ? AND file = ''", job.name)
        row = vars(publication) | {"gauges": json.dumps(publication.gauges)}
        self.put("publications", [row | {"job": job.name, "file": job.jobs_file.name}])

    def record(self, outcome: Outcome, *, keep: int | str) -> None:
        row = {name: getattr(outcome, name) for name in _RUN_FIELDS}
        with self.transaction():
            self.put("runs", [row | {"job": outcome.name, "live": json.dumps(outcome.live)}])
            self.prune("runs", "started", outcome.name, keep=keep, now=outcome.started)

    def runs(self, job: str, *, limit: int) -> list[Outcome]:
        """Newest first."""
        rows = self.query("SELECT * FROM runs WHERE job = ? ORDER BY id DESC LIMIT ?", job, limit)
        return [
            Outcome(name=job, live=json.loads(row["live"]), **{f: row[f] for f in _RUN_FIELDS})
            for row in rows
        ]

    def prune(self, table: str, column: str, job: str, *, keep: int | str, now: str) -> None:
        """Drop a job's rows beyond a number, or older by `column` than a duration."""
        if isinstance(keep, str):
            oldest = timestamp(datetime.fromisoformat(now) - span(keep, key="keep"))
            self.query(f"DELETE FROM {table} WHERE job = ? AND {column} < ?", job, oldest)
        else:
            older = f"SELECT id FROM {table} WHERE job = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
            self.query(f"DELETE FROM {table} WHERE id IN ({older})", job, keep)


@contextmanager
def opened(path: Path, *, dry_run: bool = False) -> Iterator[Archive]:
    """Created or migrated if need be. A dry run leaves the file as it was, or absent."""
    target = ":memory:" if dry_run and not (path.exists() and path.stat().st_size) else path
    try:
        connection = sqlite3.connect(target, timeout=_SECONDS_TO_WAIT, isolation_level=None)
        with closing(connection):
            connection.row_factory = sqlite3.Row
            _prepare(connection, path, dry_run=dry_run)
            yield Archive(connection, dry_run=dry_run)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _damaged(path, str(error)) from error
        raise RnnForecastError(
            f"Could not use the archive {path}: {error}. Check that its disk has free space and "
            "that its folder can be written to."
        ) from error


def set_aside_if_damaged(path: Path) -> None:
    """Check the whole archive. Forecasts matter more than history, so damage starts a new one."""
    try:
        with opened(path) as archive:
            verdict = archive.query("PRAGMA quick_check(1)")[0]["quick_check"]
        if verdict != "ok":
            raise _damaged(path, verdict)
    except DamagedArchive:
        aside = path.with_name(f"{path.name}.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S}")
        path.replace(aside)
        warn(
            "damaged-archive",
            f"The archive {path} was damaged, so it is now {aside.name} and a new one was "
            "started. Models and outputs are unaffected; history and live accuracy begin again. "
            "To keep them, put a backup of the archive in its place.",
        )
        with opened(path):
            pass


def _prepare(connection: sqlite3.Connection, path: Path, *, dry_run: bool) -> None:
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        connection.executescript(_SCHEMA_1)
    elif owner != _APPLICATION_ID:
        raise InputError(
            f"{path} is another program's database. Name a different archive under [batch]."
        )
    elif version > SCHEMA_VERSION:
        raise InputError(
            f"The archive {path} has schema version {version}, and this rnnforecast reads up to "
            f"{SCHEMA_VERSION}. Upgrade rnnforecast, or name a different archive under [batch]."
        )
    if version < 2 and dry_run:
        connection.executescript(_TABLES_2.format(database="temp"))
    elif version < 2:
        steps = _TABLES_2.format(database="main")
        connection.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = 2; COMMIT;")
    connection.execute("PRAGMA foreign_keys = ON")


def _damaged(path: Path, detail: str) -> DamagedArchive:
    return DamagedArchive(
        f"The archive {path} is damaged ({detail}). Put a backup in its place, or let the next "
        "batch set it aside and start a new one."
    )
