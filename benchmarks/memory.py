"""How far the gradient of each cell reaches, on a task that needs a long memory.

    python benchmarks/memory.py --plot docs/images/gradients.png

`reading` is noise, and `mark` is 1 at about one step in sixty. The label `held` is the reading at
the latest mark, so the network must carry a number across every step since then.
"""

import argparse
import logging
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rnnforecast
from rnnforecast.api.plots import write_chart
from rnnforecast.output.charts.canvas import single
from rnnforecast.output.charts.diagnosis import draw_gradients

STEPS, MARK_EVERY = 12_000, 60
TRAINING = {"time": "step", "label": "held", "lookback": 128, "hidden": 24, "steps": 200}
SEEDS = (0, 1, 2)  # the picture is of the first


def held_readings(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    data = pd.DataFrame({"step": np.arange(STEPS), "reading": random.normal(size=STEPS)})
    data["mark"] = (random.random(STEPS) < 1 / MARK_EVERY).astype(int)
    return data.assign(held=data.reading.where(data["mark"] == 1).ffill())


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    logging.disable()
    curves = {}
    print("| Cell | Reach in steps | MAE as a share of the median's |\n|---|---|---|")
    for cell in ("lstm", "gru", "rnn"):
        reaches, errors = [], []
        for seed in SEEDS:
            data = held_readings(seed)
            model = rnnforecast.train(data, cell=cell, seed=seed, **TRAINING)
            gradient, figures = rnnforecast.diagnose(model, data).gradient, model.metrics["metrics"]
            curves.setdefault(cell.upper(), gradient)
            reaches.append(str(gradient.reach))
            errors.append(f"{figures['model']['mae'] / figures['median']['mae']:.0%}")
        print(f"| {cell.upper()} | {', '.join(reaches)} | {', '.join(errors)} |", flush=True)
    if args.plot:
        write_chart(single(partial(draw_gradients, curves, "step"), (6.4, 3.2)), str(args.plot), ())


if __name__ == "__main__":
    main()
