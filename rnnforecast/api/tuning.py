"""Search for the settings that suit some data, and train a model with them."""

import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.api.models import load_init
from rnnforecast.api.sources import input_files
from rnnforecast.api.training import (
    NO_BETTER,
    check_replacement,
    companion_path,
    train_on,
    write_model,
)
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data
from rnnforecast.cluster.connection import slots, task_map
from rnnforecast.data import Source, read
from rnnforecast.evaluation.tuning import Search, run_search
from rnnforecast.extras import require
from rnnforecast.notices import Progress, collected, no_progress, warn
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import TuneOptions
from rnnforecast.store.model_file import TrainedModel


@dataclass(frozen=True, repr=False, eq=False)
class Tuning:
    """`summary` is what `tune --json` prints, and its "best" are keywords for `train`."""

    model: TrainedModel
    summary: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Tuning: {len(self.summary['trials'])} trials, best {self.summary['best']}>"


def tune(
    data: Source,
    *settings: Settings | TuneOptions,
    model: StrPath | None = None,
    progress: Progress = no_progress,
    **keywords: Any,
) -> Tuning:
    """Search settings within `max_time`, then train on all the data with the best.

    With `model`, write it there, and beside it its metrics and the trials, from which a later call
    carries on. Options are those of `rnnforecast tune`, as keywords or as settings objects.
    """
    began = time.monotonic()
    options = TuneOptions.of(*settings, **keywords)
    reading, training, limits = options.reading, options.training, options.search
    require("optuna", extra="tune")
    init = load_init(training)
    with collected() as notices:
        dataset = read(data, options.full_reading)
        require_numeric_data(dataset, "tune")
        panel, inputs = dataset.panel, input_files(dataset, reading)
        if model is not None:
            check_replacement(Path(model), dataset, inputs)
            atomic.check_writable(trials_path(model), inputs=inputs)
        with task_map(options.cluster.scheduler) as mapper:
            search = run_search(
                panel,
                training,
                limits,
                fixed=list(options.given()),
                began=began,
                path=None if model is None else trials_path(model),
                init=init.model if init else None,
                earliest=panel.calendar.position(init.last_time) if init else None,
                mapper=mapper,
                at_once=slots(mapper),
                progress=progress,
            )
        progress("Training on all the data", 0.95)
        with collected(forward=False) as remarks:
            trained = train_on(dataset, reading, search.settings)
        for remark in remarks:
            if remark.level == "warning" and remark.code != NO_BETTER:
                remark.tell()
        # The model's own held-out block overlaps the folds that chose its settings.
        scores = search.tested.scores
        if scores["beats_baselines"] is False:
            warn(NO_BETTER, scores["verdict"])
    trained = replace(trained, model=replace(trained.model, scores=scores), notices=tuple(notices))
    outcome = _outcome(search, panel) | {"notices": [asdict(notice) for notice in notices]}
    if model is not None:
        with atomic.together():
            search.study.save(outcome)
            write_model(trained, model, inputs=inputs)
    return Tuning(trained, search.study.record() | outcome)


def trials_path(model: StrPath) -> Path:
    return companion_path(model, "tuning")


def _outcome(search: Search, panel: Panel) -> dict[str, Any]:
    def times(cutoffs: Ints) -> list[str]:
        return [panel.calendar.text(cutoff) for cutoff in cutoffs.tolist()]

    return {
        "validation_cutoffs": times(search.validation),
        "test_cutoffs": times(search.test),
        **search.tested.scores,
        "default_metrics": search.tested_defaults.scores["metrics"]["model"],
    }
