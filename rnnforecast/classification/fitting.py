"""Fit a label or categorical model: train without each held-out group, choose, then score."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from rnnforecast.classification import planning
from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import read_truth
from rnnforecast.classification.scoring import score_answers, unscored
from rnnforecast.classification.splits import split_answers
from rnnforecast.classification.trials import ClassifierEvaluator, Trial, choose
from rnnforecast.core.classifier.network import SequenceNetwork
from rnnforecast.core.classifier.numpy_network import sharpened
from rnnforecast.core.classifier.stages import STAGES, Stage
from rnnforecast.core.classifier.training import ClassifierTrainer
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.architecture import Weights
from rnnforecast.core.nn.devices import choose_device, cpu_threads
from rnnforecast.core.nn.layers import load_weights
from rnnforecast.core.nn.training import Run, Schedule
from rnnforecast.forecasting.model import LossPoint, Model, TrainingRecord
from rnnforecast.metrics.scoring import Scores
from rnnforecast.notices import Progress, no_progress
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.durations import parse_seconds
from rnnforecast.settings.model import TrainSettings

_RATE, _DECAY = 6e-3, 0.05
_DROPOUT = 0.1
_REFIT = 0.5  # of the chosen steps, taken again once the latest data may be seen
_WORK = 2e11  # multiplications in all the forward passes of a fit


def fit_shape(
    panel: Panel, settings: TrainSettings, *, is_label: bool, progress: Progress = no_progress
) -> Model:
    """Networks from cross-validation become an ensemble. One from a split in time is refitted."""
    began = time.monotonic()
    with cpu_threads(settings.threads):
        fit = _Fit(panel, settings, is_label, progress)
        members: list[list[Stage]] = []
        trials: dict[int, Trial] = {}
        for groups in fit.split.rounds:
            answers = np.where(np.isin(fit.split.groups, groups), np.nan, fit.answers)
            taught = [fit.teach(answers) for _ in range(settings.ensemble)]
            trials |= {g: fit.examiner.examine(taught, fit.split.groups == g) for g in groups}
            members += taught
        choice = choose(list(trials.values()))
        weights = [stages[choice.stage].weights for stages in members]
        if fit.split.cutoff is not None:
            share = _REFIT * STAGES[choice.stage]
            weights = [fit.teach(fit.answers, start, share)[-1].weights for start in weights]
    progress("Done", 1.0)
    steps = sum(run.steps for run in fit.runs)
    return Model(
        settings=settings,
        plan=fit.plan,
        architecture=fit.architecture,
        members=tuple(sharpened(member, choice.factor) for member in weights),
        task=fit.task,
        scores=fit.score(trials) if trials else unscored(fit.task),
        record=TrainingRecord(
            started_from="scratch",
            steps=steps,
            adaptation=1.0,
            clipped_share=sum(run.clipped for run in fit.runs) / steps if steps else None,
            curve=_curve(members, list(trials.values())),
            seconds=round(time.monotonic() - began, 2),
            device=fit.teacher.device.type,
        ),
    )


class _Fit:
    def __init__(
        self, panel: Panel, settings: TrainSettings, is_label: bool, progress: Progress
    ) -> None:
        self.settings, self.progress = settings, progress
        self.truth = truth = read_truth(panel, is_label=is_label, label_type=settings.label_type)
        planning.check_options(settings, truth)
        random, squared = np.random.default_rng(settings.seed), settings.loss == "mse"
        torch.manual_seed(settings.seed)
        self.architecture = planning.choose_architecture(settings)
        self.plan = planning.choose_spans(truth.shape, panel, settings)
        self.split = split_answers(truth, panel, random)
        seen = panel if self.split.cutoff is None else panel.until(self.split.cutoff)
        known = truth.values if self.split.cutoff is None else truth.values[self.split.groups < 0]
        self.task = task = planning.describe_task(truth, seen, known[~np.isnan(known)], self.plan)
        self.answers = (truth.values - task.centre) / task.scale

        examples = planning.examples_for(task, self.plan, panel)
        _, length, self.width = examples.inputs(Windows.at_ends(panel)[:1]).shape
        # Training is shared out among the rounds, and the refit if there is one.
        self.shares = len(self.split.rounds) + _REFIT * (self.split.cutoff is not None)
        self.schedule, batch_size = self._schedule(length)
        self.teacher = ClassifierTrainer(
            examples=examples,
            offsets=truth.offsets,
            batch_size=batch_size,
            squared=squared,
            device=choose_device(settings.device),
            random=random,
        )
        self.examiner = ClassifierEvaluator(
            architecture=self.architecture,
            task=task,
            examples=examples,
            truth=truth,
            squared=squared,
            random=random,
        )
        self.runs: list[Run] = []
        self.done = 0.0

    def teach(
        self, answers: Floats, start: Weights | None = None, share: float = 1.0
    ) -> list[Stage]:
        network = SequenceNetwork(
            self.architecture,
            self.task,
            inputs=self.width,
            hints=self.teacher.examples.hints,
            dropout=self.settings.dropout or _DROPOUT,
        )
        schedule, stage = self.schedule, "Training" if start is None else "Refitting"
        if start is not None:
            load_weights(network, start)
            steps, seconds = math.ceil(share * schedule.steps), _REFIT * schedule.seconds
            schedule = replace(schedule, steps=steps, rate=schedule.rate / 2, seconds=seconds)
        part = share / self.shares / self.settings.ensemble
        run, stages = self.teacher.teach(
            network, answers, schedule, lambda x: self.progress(stage, self.done + part * x)
        )
        self.runs.append(run)
        self.done += part
        return stages

    def score(self, trials: dict[int, Trial]) -> Scores:
        parts, scored = [], [trials[group] for group in self.split.scored]
        for group, trial in zip(self.split.scored, scored, strict=True):
            choice = choose([other for other in trials.values() if other is not trial])
            rules = baselines(self.truth, self.split.groups != group, trial)
            parts.append({"model": trial.answers(self.task, choice), **rules})
        firsts = np.cumsum([0, *(len(trial.windows) for trial in scored[:-1])])
        return score_answers(
            self.task,
            np.concatenate([trial.actual for trial in scored]),
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
            series=np.concatenate([trial.windows.series for trial in scored]),
            windows=np.concatenate([t.rows + n for t, n in zip(scored, firsts, strict=True)]),
            held_out=self.split.words,
        )

    def _schedule(self, length: int) -> tuple[Schedule, int]:
        """For one network. It follows from the data's size, never the clock, so it repeats."""
        settings, task, hidden = self.settings, self.task, self.architecture.hidden
        count = int((~np.isnan(self.answers)).sum())
        if task.shape == "label":
            batch_size, steps, passes = 32, 20 * math.sqrt(count), 2 / task.patch
        else:
            batch_size, steps, passes = int(np.clip(2048 // length, 4, 32)), 5 * math.sqrt(count), 1
        work = batch_size * length * hidden * (3 * self.width + 8 * hidden * passes)
        steps = max(200, min(steps, 2000, _WORK / work / self.shares))
        limit = math.inf if settings.max_time is None else settings.max_time
        return Schedule(
            steps=round(steps) if settings.steps is None else settings.steps,
            rate=_RATE if settings.learning_rate is None else settings.learning_rate,
            seconds=parse_seconds(limit, option="--max-time") / self.shares / settings.ensemble,
            decay=_DECAY,
        ), batch_size


def _curve(members: Sequence[Sequence[Stage]], trials: Sequence[Trial]) -> tuple[LossPoint, ...]:
    """Averaged over the networks."""
    curve = []
    for index, stages in enumerate(zip(*members, strict=True)):
        losses = [stage.loss for stage in stages if stage.loss is not None]
        if losses:
            held_out = float(np.mean([trial.loss(index) for trial in trials])) if trials else None
            training = float(np.mean(losses))
            curve.append(
                LossPoint(step=stages[0].step, training_loss=training, validation_loss=held_out)
            )
    return tuple(curve)
