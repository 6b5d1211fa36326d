"""Fit a classifier: train without each held-out group, choose a checkpoint, then score."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from rnnforecast.classification import planning
from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import Labels, read_labels
from rnnforecast.classification.scoring import score_classifier, unscored
from rnnforecast.classification.splits import Split, split_labels
from rnnforecast.classification.validation import Validation, choose, validate
from rnnforecast.core.classifier.inputs import InputBuilder, input_builder
from rnnforecast.core.classifier.network import ClassifierNetwork
from rnnforecast.core.classifier.numpy_network import ensemble_mean, scale_logits
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.classifier.training import CHECKPOINTS, Checkpoint, ClassifierTrainer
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

_RATE, _DECAY, _DROPOUT = 6e-3, 0.05, 0.1
_REFIT = 0.5  # of the chosen steps, taken again once the latest data may be seen
_WORK = 2e11  # multiplications in all the forward passes of a fit


def fit_classifier(
    panel: Panel, settings: TrainSettings, *, is_label: bool, progress: Progress = no_progress
) -> Model:
    """Networks from cross-validation become an ensemble. One from a split in time is refitted."""
    began, random = time.monotonic(), np.random.default_rng(settings.seed)
    torch.manual_seed(settings.seed)
    labels = read_labels(panel, is_label=is_label, label_type=settings.label_type)
    planning.check_options(settings, labels)
    architecture = planning.choose_architecture(settings)
    plan = planning.choose_spans(labels.shape, panel, settings)
    split = split_labels(labels, panel, random)
    task = planning.describe_task(labels, panel, split, plan)
    builder, targets = input_builder(task, plan, panel), (labels.values - task.centre) / task.scale
    # Training is shared out among the rounds, and the refit if there is one.
    rounds = len(split.rounds) + _REFIT * (split.cutoff is not None)
    schedule, batch_size = _schedule(settings, builder, targets, architecture.hidden, rounds)
    squared, device = settings.loss == "mse", choose_device(settings.device)
    trainer = ClassifierTrainer(builder, labels.offsets, batch_size, squared, device, random)
    runs: list[Run] = []
    done = 0.0

    def train(known: Floats, start: Weights | None = None, share: float = 1.0) -> list[Checkpoint]:
        nonlocal done
        sizes = {"inputs": builder.size[1], "hints": builder.hints}
        network = ClassifierNetwork(
            architecture, task, **sizes, dropout=settings.dropout or _DROPOUT
        )
        own, stage = schedule, "Training" if start is None else "Refitting"
        if start is not None:
            load_weights(network, start)
            steps = math.ceil(share * own.steps)
            own = replace(own, steps=steps, rate=own.rate / 2, seconds=_REFIT * own.seconds)
        part = share / rounds / settings.ensemble
        run, kept = trainer.train(network, known, own, lambda x: progress(stage, done + part * x))
        runs.append(run)
        done += part
        return kept

    members: list[list[Checkpoint]] = []
    tried: dict[int, Validation] = {}
    with cpu_threads(settings.threads):
        for groups in split.rounds:
            known = np.where(np.isin(split.groups, groups), np.nan, targets)
            new = [train(known) for _ in range(settings.ensemble)]
            for group in groups:
                held_out = np.where(split.groups == group, labels.values, np.nan)
                tried[group] = validate(
                    architecture,
                    new,
                    builder,
                    held_out,
                    labels.offsets,
                    squared=squared,
                    random=random,
                )
            members += new
        index, factor = choose(list(tried.values()))
        weights = [member[index].weights for member in members]
        if split.cutoff is not None:
            weights = [train(targets, w, _REFIT * CHECKPOINTS[index])[-1].weights for w in weights]
    progress("Done", 1.0)
    steps = sum(run.steps for run in runs)
    return Model(
        settings=settings,
        plan=plan,
        architecture=architecture,
        members=tuple(scale_logits(member, factor) for member in weights),
        task=task,
        scores=_score(task, labels, split, tried) if tried else unscored(task),
        record=TrainingRecord(
            started_from="scratch",
            steps=steps,
            adaptation=1.0,
            clipped_share=sum(run.clipped for run in runs) / steps if steps else None,
            curve=_curve(members, list(tried.values())),
            seconds=round(time.monotonic() - began, 2),
            device=device.type,
        ),
    )


def _schedule(
    settings: TrainSettings, builder: InputBuilder, targets: Floats, hidden: int, rounds: float
) -> tuple[Schedule, int]:
    """For one network. It follows from the data's size, never the clock, so it repeats."""
    (length, width), count = builder.size, int((~np.isnan(targets)).sum())
    if builder.task.shape == "label":
        batch_size, steps, passes = 32, 20 * math.sqrt(count), 2 / builder.task.patch
    else:
        batch_size, steps, passes = int(np.clip(2048 // length, 4, 32)), 5 * math.sqrt(count), 1
    work = batch_size * length * hidden * (3 * width + 8 * hidden * passes)
    steps = max(200, min(steps, 2000, _WORK / work / rounds))
    limit = math.inf if settings.max_time is None else settings.max_time
    return Schedule(
        steps=round(steps) if settings.steps is None else settings.steps,
        rate=_RATE if settings.learning_rate is None else settings.learning_rate,
        seconds=parse_seconds(limit, option="--max-time") / rounds / settings.ensemble,
        decay=_DECAY,
    ), batch_size


def _score(task: Task, labels: Labels, split: Split, tried: dict[int, Validation]) -> Scores:
    """The checkpoint for each scored group is chosen on the other groups."""
    parts, scored = [], [tried[group] for group in split.scored]
    for group, own in zip(split.scored, scored, strict=True):
        index, factor = choose([other for other in tried.values() if other is not own])
        seen = np.where(split.groups == group, np.nan, labels.values)
        rules = baselines(labels, seen, own.origins, own.ahead)
        parts.append({"model": ensemble_mean(task, factor * own.logits[index]), **rules})
    return score_classifier(
        task,
        np.concatenate([own.actual for own in scored]),
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        origins=np.concatenate([np.c_[own.origins.series, own.origins.cuts] for own in scored]),
        held_out=split.method,
    )


def _curve(
    members: Sequence[Sequence[Checkpoint]], tried: Sequence[Validation]
) -> tuple[LossPoint, ...]:
    """Averaged over the networks."""
    return tuple(
        LossPoint(
            step=checkpoints[0].step,
            training_loss=float(np.mean(losses)),
            validation_loss=float(np.mean([each.loss(index) for each in tried])) if tried else None,
        )
        for index, checkpoints in enumerate(zip(*members, strict=True))
        if (losses := [each.loss for each in checkpoints if each.loss is not None])
    )
