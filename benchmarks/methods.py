"""Run rnnforecast or a peer as whole processes, and measure them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sets import DataSet

HERE = Path(__file__).resolve().parent
RNNFORECAST = [sys.executable, "-m", "rnnforecast"]
PEERS = ("LSTM", "NHITS", "AutoETS", "AutoTheta")
OURS = {
    "train": ["train"],
    "forecast": ["forecast"],
    "scratch": ["train", "--from-scratch"],
    "train-gru": ["train", "--cell", "gru"],
    "train-rnn": ["train", "--cell", "rnn"],
    "forecast-gru": ["forecast", "--cell", "gru"],
    "forecast-rnn": ["forecast", "--cell", "rnn"],
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float  # the peak


def measure(commands: list[list[str]], folder: Path, threads: int) -> Cost:
    """Of the commands, run one after the other."""
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    costs = []
    for command in commands:
        timed = [sys.executable, str(HERE / "stopwatch.py"), *command]
        done = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        costs.append(Cost(*map(float, done.stdout.split())))
    return Cost(sum(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def commands_for(method: str, entry: DataSet) -> list[list[str]]:
    """They read data.csv and write out.csv."""
    horizon = str(entry.horizon)
    if method in PEERS:
        script = [str(peer_python()), str(HERE / "peers.py")]
        return [[*script, method, horizon, entry.freq, str(entry.season)]]
    first = [*RNNFORECAST, *OURS[method], "data.csv", "--horizon", horizon]
    output = ["--output", "out.csv", *(["--point", "mean"] if entry.counts else [])]
    if OURS[method][0] == "forecast":
        return [first + output]
    return [[*first, "--device", "cpu"], [*RNNFORECAST, "predict", *output]]


@cache
def peer_python() -> Path:
    """The peers get an environment of their own, made on first use."""
    folder = Path(os.environ.get("PEERS_ENV", HERE / ".peers"))
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    for wanted in (["torch==2.13.0"], ["-r", HERE / "peers.txt"]):
        subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
    return python
