"""Run the jobs of a file under its lock, each in a worker that can be stopped."""

import dataclasses
import queue
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial

from rnnforecast.cluster.connection import connected, is_abandoned
from rnnforecast.core.threads import machine_cores
from rnnforecast.jobs.archive import set_aside_if_damaged
from rnnforecast.jobs.file import JobsFile
from rnnforecast.jobs.job import Job, Outcome, Request, timestamp
from rnnforecast.jobs.lock import locked
from rnnforecast.jobs.reports import Reports
from rnnforecast.jobs.workers import Worker, WorkerLost
from rnnforecast.notices import collected
from rnnforecast.settings.durations import parse_seconds


def run_batch(
    file: JobsFile, jobs: Sequence[Job], request: Request, *, show: Callable[[Outcome], None]
) -> Reports:
    """Run the jobs, and `show` each outcome as it arrives. A dry run writes nothing."""
    reports = Reports(file, jobs, dry_run=request.dry_run)
    if file.settings.scheduler:
        outcomes = _on_cluster(jobs, request, file.settings.scheduler)
    else:
        outcomes = _on_this_machine(jobs, request, file.settings.parallel)
    with _recorded(file, reports), closing(outcomes):
        for outcome in outcomes:
            reports.add(outcome)
            show(outcome)
    return reports


@contextmanager
def _recorded(file: JobsFile, reports: Reports) -> Iterator[None]:
    """Hold the lock, and leave reports behind however the block ends."""
    if reports.dry_run:
        yield
        return
    with locked(file):
        try:
            with collected(forward=False) as notices:
                set_aside_if_damaged(file.archive)
            reports.start(notices)
            yield
        except BaseException as error:
            reports.abandon(error)
            raise
        finally:
            reports.finish()


def _on_cluster(
    jobs: Sequence[Job], request: Request, scheduler: str
) -> Generator[Outcome, None, None]:
    with connected(scheduler) as cluster:
        for _, outcome in cluster.as_completed(partial(_as_task, request), jobs):
            yield outcome


def _as_task(request: Request, job: Job) -> Outcome:
    """Dask cannot stop a task, so the job gets a process that its time limit, or the end of the
    batch that holds the lock, can stop."""
    threads = job.training.threads or 1
    with closing(Worker(threads=threads, is_abandoned=is_abandoned)) as worker:
        return _supervise(worker, _within(job, threads), request)


def _on_this_machine(
    jobs: Sequence[Job], request: Request, parallel: int
) -> Generator[Outcome, None, None]:
    cores = machine_cores()
    parallel = min(parallel, len(jobs), cores)
    share = cores // parallel if parallel > 1 else None
    workers = [Worker(threads=share) for _ in range(parallel)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(job: Job) -> Outcome:
        worker = idle.get()
        try:
            return _supervise(worker, _within(job, share), request)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(parallel) as pool:
        try:
            for future in as_completed([pool.submit(run, job) for job in jobs]):
                yield future.result()
        finally:
            for worker in workers:
                worker.close()


def _supervise(worker: Worker, job: Job, request: Request) -> Outcome:
    started, clock = timestamp(datetime.now(UTC)), time.monotonic()
    limit = parse_seconds(job.settings.time_limit, option="time_limit")
    try:
        return worker.call(partial(_run_in_worker, job, request), seconds=limit)
    except TimeoutError:
        reason = (
            f"The job was stopped at its time_limit of {limit:g} seconds. Raise that, or set "
            "max_time so that training ends sooner."
        )
    except WorkerLost as loss:
        reason = f"The job's process {loss}."
    seconds = round(time.monotonic() - clock, 3)
    return Outcome(name=job.name, started=started, seconds=seconds, exit_code=1, reason=reason)


def _run_in_worker(job: Job, request: Request) -> Outcome:
    from rnnforecast.jobs.run import run_job

    return run_job(job, request)


def _within(job: Job, threads: int | None) -> Job:
    """The job, using no more than its share of the cores."""
    if threads is None:
        return job
    threads = min(threads, job.training.threads or threads)
    return dataclasses.replace(job, training=job.training.updated(threads=threads))
