"""ETTh1 at a horizon of 96 through `backtest`, by the protocol of the long-horizon papers.

    python benchmarks/ett.py ETTh1.csv                  the 2,785 test windows
    python benchmarks/ett.py ETTh1.csv --validation     the validation rows, to choose options on
    python benchmarks/ett.py ETTh1.csv lookback=512     with other options of `train`

Rows 0-8639 train, the next 2,880 validate and the next 2,880 test. All seven columns are z-scored
with the training rows' statistics. The model sees the training rows alone and is never refitted.
The file is from https://github.com/zhouhaoyi/ETDataset (Zhou et al., 2021).
"""

import argparse
import json
import time
from pathlib import Path

import pandas as pd

import rnnforecast

HORIZON, TRAINING_ROWS, BLOCK_ROWS = 96, 8640, 2880
OPTIONS = {"loss": "mse"}


def standardised(path: Path) -> pd.DataFrame:
    data = pd.read_csv(path, index_col="date", parse_dates=True)
    training = data[:TRAINING_ROWS]
    return ((data - training.mean()) / training.std(ddof=0)).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("options", nargs="*", metavar="NAME=VALUE")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--step", type=int, default=1, help="score every Nth window, to save time")
    args = parser.parse_intermixed_args()
    given = (option.split("=") for option in args.options)
    options = OPTIONS | {name: True if value == "true" else value for name, value in given}

    data, began = standardised(args.file), time.process_time()
    model = rnnforecast.train(data[:TRAINING_ROWS], horizon=HORIZON, **options)
    trained = time.process_time()
    end = TRAINING_ROWS + BLOCK_ROWS * (1 if args.validation else 2)
    folds = (BLOCK_ROWS - HORIZON) // args.step + 1
    scores = rnnforecast.backtest(data[:end], model=model, folds=folds, step=args.step).summary
    own, rule = scores["metrics"]["model"], scores["metrics"]["seasonal_naive"]
    figures = {
        "mse": own["rmse"] ** 2,
        "mae": own["mae"],
        "coverage_80": own["coverage_80"],
        "seasonal_naive_mse": rule["rmse"] ** 2,
        "windows": len(scores["by_fold"]),
        "train_cpu_seconds": trained - began,
        "backtest_cpu_seconds": time.process_time() - trained,
    }
    rows = "validation" if args.validation else "test"
    print(json.dumps({"rows": rows} | options | {k: round(v, 4) for k, v in figures.items()}))


if __name__ == "__main__":
    main()
