"""One job, from its data to its output. Nothing is replaced until everything is ready."""

import dataclasses
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from rnnforecast import atomic
from rnnforecast.api.classification import answer_on, refuse_numeric_options
from rnnforecast.api.plots import check_plot, plot_forecast
from rnnforecast.api.prediction import predict_on
from rnnforecast.api.sources import input_files, last_time
from rnnforecast.api.training import train_on
from rnnforecast.classification.guards import is_numeric
from rnnforecast.data import Dataset
from rnnforecast.errors import GuardError, RnnForecastError
from rnnforecast.forecasting.alerts import check_accuracy, check_thresholds
from rnnforecast.forecasting.freshness import check_freshness
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.jobs import accuracy, feed, live, models, policy
from rnnforecast.jobs.archive import Archive, opened
from rnnforecast.jobs.challenger import challenge
from rnnforecast.jobs.job import Job, Outcome, Request, timestamp
from rnnforecast.jobs.models import Stored
from rnnforecast.jobs.policy import Decision
from rnnforecast.notices import Notice, collected
from rnnforecast.output.classification_table import Answers
from rnnforecast.output.destinations import expand_name
from rnnforecast.output.tables import Prediction
from rnnforecast.output.writers import write_table
from rnnforecast.settings.output import DEFAULT_LEVELS


def run_job(job: Job, request: Request, *, now: datetime | None = None) -> Outcome:
    """Never raises for a failed job: the outcome says what happened. Needs no lock of its own."""
    now, clock = now or datetime.now(UTC), time.monotonic()
    outcome = Outcome(name=job.name, started=timestamp(now))
    with (
        collected(forward=False) as notices,
        _failures_in(outcome),
        opened(job.archive, rehearsal=request.dry_run) as archive,
    ):
        _Run(job, request, archive, outcome, now).perform()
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
        outcome.exit_code, outcome.reason = 1, str(error)
    except Exception as error:
        outcome.exit_code, outcome.traceback = 1, traceback.format_exc()
        outcome.reason = f"A fault in rnnforecast: {error!r}. The log has the details to report."


class _Run:
    def __init__(
        self, job: Job, request: Request, archive: Archive, outcome: Outcome, now: datetime
    ) -> None:
        self.job, self.request, self.archive, self.outcome = job, request, archive, outcome
        self.now, self.stamp = now, timestamp(now)
        self.state = archive.state(job.name)
        self.reading_notices: list[Notice] = []
        self.destination = expand_name(job.settings.output, now.astimezone())

    def perform(self) -> None:
        atomic.check_writable(self.destination)
        check_plot(self.job.plotting.given())
        old = models.current(self.job, may_be_damaged=self.request.retrain)
        decision = policy.decide_before_reading(self.job, old.trained if old else None)
        if self.request.retrain:
            decision = Decision("fresh", "--retrain was given")
        with collected() as self.reading_notices:
            dataset = self.read(old if decision is None else None)
        if decision is None:
            assert old
            decision = self.review(old, dataset)
        if self.request.dry_run:
            self.rehearse(dataset, old, decision)
        else:
            self.forecast(dataset, old, decision)

    def read(self, model: Stored | None) -> Dataset:
        """The data, once it has passed the guards and scored the earlier forecasts."""
        job = self.job
        dataset = feed.read_steadily(job, model.trained.schema if model else None)
        panel, timezone = dataset.panel, job.reading.timezone
        self.outcome.origin = last_time(panel)
        check_freshness(
            panel, job.guards.max_age, source=job.source, timezone=timezone, now=self.now
        )
        self.state = feed.measured(job, dataset, self.state, allow_shrink=self.request.allow_shrink)
        live.score_open_forecasts(self.archive, job.name, panel)
        return dataset

    def review(self, model: Stored, dataset: Dataset) -> Decision:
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

    def rehearse(self, dataset: Dataset, old: Stored | None, decision: Decision) -> None:
        """The shipped network stands in for a model that would be trained."""
        if old and decision.train is None:
            self.predict(old.trained.model, dataset)
            policy.check_recent(self.job, self.recent_metrics())
        elif is_numeric(dataset):
            self.predict(shipped_model(dataset.panel, self.job.training), dataset)
        actions = {None: "reused", "fresh": "replaced" if old else "trained"}
        self.outcome.action = actions.get(decision.train, "challenged")
        self.outcome.why = decision.why
        self.outcome.model = old.fingerprint if old else None
        self.outcome.output = str(self.destination)

    def forecast(self, dataset: Dataset, old: Stored | None, decision: Decision) -> None:
        job, outcome = self.job, self.outcome
        new, why = self.train(dataset, old, decision) if decision.train else (None, decision.why)
        model = new or old
        assert model
        if new is None:
            outcome.action, outcome.why = "kept" if decision.train else "reused", why
        prediction = self.predict(model.trained.model, dataset)
        outcome.model = model.fingerprint
        try:
            if new is None:
                policy.check_recent(job, self.recent_metrics())
        except GuardError:
            # Unpublished forecasts are still scored, or the guard could never clear.
            self.remember(model, prediction)
            raise
        with atomic.together():
            if new:
                models.install(job, new, replacing=old, inputs=dataset.files)
                self.state.model, self.state.cooldown_from = new.fingerprint, None
                if decision.train != "age":
                    self.state.judged_since = self.stamp
            self.write(prediction, dataset)
            self.remember(model, prediction)
        outcome.output = str(self.destination)
        if new:
            outcome.action, outcome.why = "replaced" if old else "trained", why
        if isinstance(prediction, Prediction):
            check_thresholds(prediction.panel, prediction.forecast, job.guards)

    def train(
        self, dataset: Dataset, old: Stored | None, decision: Decision
    ) -> tuple[Stored | None, str]:
        """A new model, unless it loses to the old one, and the grounds either way."""
        job, panel = self.job, dataset.panel
        atomic.check_writable(job.model, inputs=dataset.files)
        why = decision.why
        if old and decision.train != "fresh" and is_numeric(dataset):
            verdict = challenge(job, old.trained.model, old.cutoff(panel), panel)
            why += f"; {verdict.evidence}"
            if not verdict.replaces:
                self.state.cooldown_from = self.stamp
                return None, why
        trained = train_on(dataset, job.reading, job.training, notices=self.reading_notices)
        new = models.freshly_trained(trained)
        if decision.train == "fresh":
            check_accuracy(new.held_out, job.accuracy, subject="of the new model on held-out data")
        return new, why

    def predict(self, model: Model, dataset: Dataset) -> Prediction | Answers:
        """The job's table, from a forecast that also has the intervals that the archive keeps."""
        job, asked = self.job, self.job.output
        if model.task:
            refuse_numeric_options(model, job.guards.given())
            return answer_on(model, dataset.panel, asked)
        wider = dataclasses.replace(asked, level=tuple({*asked.level, *DEFAULT_LEVELS}))
        threads = job.training.threads
        prediction = predict_on(model, dataset.panel, wider, threads=threads)
        return dataclasses.replace(prediction, settings=asked)

    def write(self, prediction: Prediction | Answers, dataset: Dataset) -> None:
        inputs = input_files(dataset, self.job.reading)
        plot_forecast(prediction, self.job.plotting.given(), inputs=inputs)
        write_table(
            prediction.table,
            self.destination,
            calendar=dataset.panel.calendar,
            escape=not self.job.writing.no_escape,
            inputs=inputs,
        )

    def remember(self, model: Stored, prediction: Prediction | Answers) -> None:
        job, archive, points = self.job, self.archive, None
        if isinstance(prediction, Prediction):  # Labels and states have no MASE to follow.
            points = live.archivable(prediction, model.trained.model.plan.naive_lag)
        key = {"origin": str(self.outcome.origin), "model": model.fingerprint}
        with archive.transaction():
            archive.save_state(self.state)
            if points:
                live.store(archive, job.name, points, now=self.stamp, **key)
            archive.prune("forecasts", "made", job.name, keep=job.settings.keep, now=self.stamp)
