"""One job, from its data to its output. Nothing is replaced until everything is ready."""

import dataclasses
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import pandas as pd

from rnnforecast import atomic, urls
from rnnforecast.api.explanation import explain_on
from rnnforecast.api.review import review_on
from rnnforecast.api.run import ForecastRun, Result
from rnnforecast.api.sources import last_time
from rnnforecast.api.training import train_on
from rnnforecast.classification.guards import is_numeric
from rnnforecast.data import Dataset
from rnnforecast.errors import GuardError, InputError, RnnForecastError
from rnnforecast.forecasting.alerts import Alert, check_accuracy
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.jobs import accuracy, feed, live, models, policy
from rnnforecast.jobs.archive import Archive, Publication, opened
from rnnforecast.jobs.challenger import challenge
from rnnforecast.jobs.file import neighbours
from rnnforecast.jobs.job import Job, Outcome, Request, timestamp
from rnnforecast.jobs.models import StoredModel
from rnnforecast.jobs.policy import RetrainDecision
from rnnforecast.jobs.series_gauges import series_gauges
from rnnforecast.jobs.sharing import conflict
from rnnforecast.notices import Notice, collected, hiding, notify, warn
from rnnforecast.output.destinations import JOB, check_destination, expand_name
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.output import DEFAULT_LEVELS, OutputSettings


def run_job(job: Job, request: Request, *, now: datetime | None = None) -> Outcome:
    """Never raises for a failed job: the outcome says what happened. Needs no lock of its own."""
    now, clock = now or datetime.now(UTC), time.monotonic()
    outcome = Outcome(name=job.name, started=timestamp(now))
    with (
        collected(forward=False) as notices,
        _failures_in(outcome),
        opened(job.archive, dry_run=request.dry_run) as archive,
    ):
        run = _Run(job, request, archive, outcome, now)
        (run.dry_run if request.dry_run else run.perform)()
    outcome.notices = [notice for notice in notices if notice.code not in job.settings.silence]
    outcome.seconds = round(time.monotonic() - clock, 3)
    return outcome


@contextmanager
def _failures_in(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except RnnForecastError as error:
        outcome.exit_code, outcome.reason = error.exit_code, str(error)
    except MemoryError:
        outcome.exit_code, outcome.reason = 1, "The job ran out of memory."
    except OSError as error:
        outcome.exit_code, outcome.reason = 1, urls.redacted(str(error))
    except Exception as error:
        outcome.exit_code, outcome.traceback = 1, urls.redacted(traceback.format_exc())
        fault = urls.redacted(repr(error))
        outcome.reason = f"A fault in rnnforecast: {fault}. The log has the details to report."


class _Run(ForecastRun):
    now: datetime
    destination: str
    old: StoredModel | None
    new: StoredModel | None = None
    decision: RetrainDecision | None

    def __init__(
        self, job: Job, request: Request, archive: Archive, outcome: Outcome, now: datetime
    ) -> None:
        destination = expand_name(job.settings.output, now.astimezone())
        super().__init__(job, threads=job.training.threads, destination=destination, now=now)
        self.job, self.request, self.archive, self.outcome = job, request, archive, outcome
        self.stamp, self.state = timestamp(now), archive.state(job.name)
        self.reading_notices: list[Notice] = []
        self.inputs += job.settings.data

    @property
    def source(self) -> str:
        return self.job.source

    @property
    def writer(self) -> str:
        return f"{JOB}{self.job.name} of {self.job.jobs_file.name}"

    def read(self) -> Dataset:
        """As the model was taught to, unless it is to be replaced whatever the data holds."""
        self.old = old = models.current(self.job, may_be_damaged=self.request.retrain)
        self.decision = policy.decide_before_reading(self.job, old.trained if old else None)
        if self.request.retrain:
            self.decision = RetrainDecision("fresh", "--retrain was given")
        schema = old.trained.schema if old and self.decision is None else None
        units = old.trained.schema.units.items() if old else ()  # which its thresholds are in
        with collected() as self.reading_notices:
            dataset = feed.read_unchanged(self.job, schema, units)
        self.outcome.origin = last_time(dataset.panel)
        return dataset

    def check_outputs(self) -> None:
        super().check_outputs()
        for path in filter(None, (self.job.settings.review, self.job.settings.explain)):
            check_destination(path, self.inputs)
        self.check_ownership()

    def check_ownership(self) -> None:
        if problem := conflict(self.job, neighbours(self.job.jobs_file)):
            raise InputError(problem)

    def check_data(self) -> None:
        super().check_data()
        job, accept = self.job, self.request.accept_data
        feed.check_alive(job, self.dataset, self.now)
        self.feed = feed.check_feed(job, self.dataset, self.archive, self.state, accept=accept)

    def decide(self) -> RetrainDecision:
        """Whether to train, once the new data has scored the earlier forecasts."""
        if self.feed.is_restated:
            live.settle_open_forecasts(self.archive, self.job.name)
            self.decision = self.decision or RetrainDecision("fresh", "the history was rescaled")
        live.score_open_forecasts(self.archive, self.job.name, self.dataset.panel)
        if self.decision is None:
            assert self.old
            self.decision = self.retraining_due(self.old, self.dataset)
        return self.decision

    def retraining_due(self, model: StoredModel, dataset: Dataset) -> RetrainDecision:
        name, trained, panel = self.job.name, model.trained, dataset.panel
        if self.state.model != model.fingerprint:  # It was put there by hand.
            self.state.model, self.state.judged_since = model.fingerprint, self.stamp
        times = max(accuracy.RECENT_TIMES, trained.model.plan.naive_lag)
        since = self.state.judged_since
        self.outcome.live = accuracy.live_accuracy(self.archive, name, since=since, times=times)
        usual = self.state.drifted_from or accuracy.usual_mase(
            self.archive, name, before_times=times
        )
        if usual is None:
            usual = model.held_out.get("mase")
        recent = self.recent_metrics()
        # Otherwise a drift that outlasts a cooldown could become the usual, and be forgotten.
        has_drifted = policy.drift(self.job, recent.get("mase"), usual)
        self.state.drifted_from = usual if has_drifted else None
        # New sequences to label need not be later than the old ones.
        has_grown = dataset.schema.label is not None and dataset.rows > trained.rows
        return policy.decide(
            self.job,
            trained,
            recent=recent,
            usual=usual,
            has_new_data=has_grown or panel.ends.max() > model.cutoff(panel),
            cooldown_from=self.state.cooldown_from,
            now=self.now,
        )

    def recent_metrics(self) -> dict[str, float | None]:
        recent = self.outcome.live
        return recent["model"] if recent and recent["times"] >= accuracy.FEWEST_TIMES else {}

    def dry_run(self) -> None:
        """`perform` up to the forecast. The shipped network stands in for a new model."""
        self.prepare()
        decision, old = self.decide(), self.old
        result = None
        if old and decision.train is None:
            result = self.forecast(old.trained.model, self.job.output)
            policy.check_recent(self.job, self.recent_metrics())
        elif is_numeric(self.dataset):
            model = shipped_model(self.dataset.panel, self.job.training)
            result = self.forecast(model, self.job.output)
        try:
            if result:
                self.check_forecast(result)
        except Alert as alert:
            notify("would-alert", f"It would alert: {alert}")
        actions = {None: "reused", "fresh": "replaced" if old else "trained"}
        self.outcome.action = actions.get(decision.train, "challenged")
        self.outcome.why = decision.why
        self.outcome.model = old.fingerprint if old else None
        self.outcome.output = urls.public(self.destination)

    def choose_model(self) -> Model:
        decision = self.decide()
        self.why = decision.why
        if decision.train:
            self.new, self.why = self.train(self.dataset, self.old, decision)
        if self.new is None:
            self.outcome.action, self.outcome.why = "kept" if decision.train else "reused", self.why
        model = self.new or self.old
        assert model
        return model.trained.model

    def forecast(self, model: Model, output: OutputSettings) -> Result:
        """The job's table, from a forecast that also has the intervals that the archive keeps."""
        if model.task:
            return super().forecast(model, output)
        wider = output.updated(level=tuple({*output.level, *DEFAULT_LEVELS}))
        return dataclasses.replace(super().forecast(model, wider), settings=output)

    def deliver(self, result: Result) -> None:
        job, outcome, old, new = self.job, self.outcome, self.old, self.new
        model = new or old
        assert model and self.decision
        outcome.model = model.fingerprint
        try:
            if new is None:
                policy.check_recent(job, self.recent_metrics())
        except GuardError:
            # Unpublished forecasts are still scored, or the guard could never clear.
            self.archive_forecast(model, result)
            raise
        publication = self.publication(result)
        with hiding("written"), atomic.together():  # The outcome says what was written.
            if new:
                models.install(job, new, replacing=old, inputs=self.dataset.files)
                self.state.model, self.state.cooldown_from = new.fingerprint, None
                if self.decision.train != "age":
                    self.state.judged_since = self.stamp
            if job.settings.review:
                table = review_on(model.trained.model, self.dataset.panel, threads=self.threads)
                self.write_beside(table, job.settings.review)
            if job.settings.explain:
                table = explain_on(model.trained.model, result, threads=self.threads).table
                self.write_beside(table, job.settings.explain)
            self.write(result)
            self.archive_forecast(model, result, publication)
        outcome.output = urls.public(self.destination)
        if new:
            outcome.action, outcome.why = "replaced" if old else "trained", self.why

    def publication(self, result: Result) -> Publication:
        job, gauges = self.job, None
        self.check_ownership()  # Again, as another file's batch may be running beside this one.
        last = self.archive.publication(job)
        if job.stem != (last.stem if last else job.name):
            warn(
                "shared-name",
                f"Another jobs file here has taken this job's file names, so its forecast goes to "
                f"{urls.public(self.destination)} and its model to {job.model}.",
            )
        if isinstance(result, Prediction):
            gauges = series_gauges(job, result, self.crossings)
        return Publication(at=self.stamp, stem=job.stem, gauges=gauges)

    def output_table(self, result: Result) -> pd.DataFrame:
        if not self.job.settings.issued:
            return result.table
        if "issued" in result.table:
            raise InputError('The data has a column "issued" already. Rename it, or drop that key.')
        return result.table.assign(issued=f"{self.now.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")

    def train(
        self, dataset: Dataset, old: StoredModel | None, decision: RetrainDecision
    ) -> tuple[StoredModel | None, str]:
        """A new model, unless it loses to the old one, and the grounds either way."""
        job, panel = self.job, dataset.panel
        atomic.check_writable(job.model, inputs=dataset.files)
        why = decision.why
        if old and decision.train != "fresh" and is_numeric(dataset):
            result = challenge(job, old.trained.model, old.cutoff(panel), panel)
            why += f"; {result.evidence}"
            if not result.replaces:
                self.state.cooldown_from = self.stamp
                return None, why
        trained = train_on(dataset, job.reading, job.training, notices=self.reading_notices)
        new = models.freshly_trained(trained)
        if decision.train == "fresh":
            check_accuracy(new.held_out, job.accuracy, subject="of the new model on held-out data")
        return new, why

    def archive_forecast(
        self, model: StoredModel, prediction: Result, publication: Publication | None = None
    ) -> None:
        job, archive, points = self.job, self.archive, None
        if isinstance(prediction, Prediction):  # Labels and states have no MASE to follow.
            points = live.archivable(prediction, model.trained.model.plan.naive_lag)
        key = {"origin": str(self.outcome.origin), "model": model.fingerprint}
        with archive.transaction():
            archive.save_state(self.state)
            self.feed.save(archive)
            if publication:
                archive.save_publication(job, publication)
            if points:
                live.store(archive, job.name, points, now=self.stamp, **key)
            archive.prune("forecasts", "made", job.name, keep=job.settings.keep, now=self.stamp)
