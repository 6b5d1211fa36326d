"""Score Chronos-2 for broad.py. Runs in the peers' own environment (see `methods.py`).

Each line of input is [a task's folder, the most origins], and gets a line of figures, both in JSON.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from chronos import Chronos2Pipeline
from tasks import DECILES, Task, evaluate, read_task, warm_up_task

MODEL, CONTEXT = "amazon/chronos-2", 2048


def forecast(
    pipeline: Chronos2Pipeline, task: Task, history: pd.DataFrame, ahead: pd.DataFrame
) -> np.ndarray:
    planned = dict(list(ahead.groupby("unique_id")))
    inputs = [
        {
            "target": rows["y"].to_numpy(float),
            "past_covariates": {name: rows[name].to_numpy() for name in task.future + task.past},
            "future_covariates": {name: planned[series][name].to_numpy() for name in task.future},
        }
        for series, rows in history.groupby("unique_id").tail(CONTEXT).groupby("unique_id")
    ]
    quantiles, _ = pipeline.predict_quantiles(inputs, task.horizon, DECILES)
    return np.concatenate([targets[0].numpy() for targets in quantiles])


def main() -> None:
    pipeline = Chronos2Pipeline.from_pretrained(MODEL, device_map="cpu")
    task = warm_up_task()
    evaluate(task, partial(forecast, pipeline, task))
    for folder, most_origins in map(json.loads, sys.stdin):
        task = read_task(Path(folder), most_origins)
        print(json.dumps(evaluate(task, partial(forecast, pipeline, task))), flush=True)


if __name__ == "__main__":
    main()
