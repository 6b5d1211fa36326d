"""Run rnnforecast or a peer as whole processes, and measure them."""

import os
import subprocess
import sys
import tempfile
import time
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
    started, peak = time.perf_counter(), 0
    for command in commands:
        with tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
        peak = max(peak, usage.ru_maxrss)
    return Cost(time.perf_counter() - started, peak / 1024)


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
