"""Small data, and the command line run in process. Every test starts in an empty folder."""

import ast
import io
import os
import pkgutil
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import rnnforecast
from rnnforecast.cli import main
from rnnforecast.core.threads import machine_cores
from rnnforecast.data import read
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings

WEEK = np.array([0.0, 0.05, 0.1, 0.05, 0.2, -0.25, -0.35])
MOST_WORKERS = 8  # each imports torch


def pytest_addoption(parser):
    parser.addoption("--pin-surface", action="store_true", help="see tests/test_surface.py")


def pytest_xdist_auto_num_workers(config):
    """A worker for each core. Named files run in this process, which starts sooner."""
    has_folders = any(Path(name).is_dir() for name in config.args)
    return min(machine_cores(), MOST_WORKERS) if has_folders and machine_cores() > 1 else 0


def pytest_configure(config):
    """The workers and the commands that tests start inherit the environment."""
    if config.option.numprocesses:  # or BLAS and torch compete for each other's cores
        os.environ["OMP_NUM_THREADS"] = "1"
    if (clock := time.localtime()).tm_hour == 23 and hasattr(time, "tzset"):
        # Many tests name today, so go to a zone in which midnight is two hours further off.
        os.environ["TZ"] = f"WEST{2 - clock.tm_gmtoff // 3600}"
        time.tzset()
    settings.register_profile("loaded", suppress_health_check=[HealthCheck.too_slow])
    settings.load_profile("loaded")


def pytest_collection_finish(session):
    """Hypothesis draws constants from the modules that are loaded, so even seeded examples would
    depend on which tests a worker happened to run first."""
    if hasattr(session.config, "workerinput"):
        for module in pkgutil.walk_packages(rnnforecast.__path__, "rnnforecast."):
            with suppress(ImportError, rnnforecast.InputError):  # an extra is missing
                __import__(module.name)


@dataclass
class Run:
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False, na_values=[""])


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A suite started in the background ignores Ctrl-C, and so would the commands that it runs."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `rnnforecast ARGS`, and check its exit code."""

    def run(*args, expect=0, stdin=None):
        if stdin is not None:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert stopped.value.code == expect, err
        return Run(out, err)

    return run


@pytest.fixture(scope="session")
def message_codes():
    """The code of every notice and warning in the source."""
    files = Path(rnnforecast.__file__).parent.rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    constants = {
        ast.unparse(node.targets[0]): node.value
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper()
    }

    def texts(node):
        if isinstance(node, ast.IfExp):
            return [*texts(node.body), *texts(node.orelse)]
        node = constants.get(ast.unparse(node), node)
        return [node.value] if isinstance(node, ast.Constant) else []

    codes = set()
    for call in (node for node in nodes if isinstance(node, ast.Call) and len(node.args) > 1):
        called = call.func.body if isinstance(call.func, ast.IfExp) else call.func
        if (name := getattr(called, "id", None)) in ("notify", "warn", "tell", "Notice"):
            codes.update(texts(call.args[name == "Notice"]))
    return codes


@pytest.fixture(scope="session")
def wait_for():
    """Wait until another process makes a condition true."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture(scope="session")
def weekly():
    """Daily sales from Monday 2024-01-01, with a weekly pattern and 1% noise."""

    def make(days=120, seed=0, level=100.0):
        noise = np.random.default_rng(seed).normal(0, 0.01, days)
        sales = level * (1 + np.resize(WEEK, days) + noise)
        return pd.DataFrame({"date": pd.date_range("2024-01-01", periods=days), "sales": sales})

    return make


@pytest.fixture(scope="session")
def stores(weekly):
    """`weekly` in long form, at levels 100, 200..."""

    def make(names=("north", "south", "east"), days=120):
        parts = [
            weekly(days, seed=i, level=100.0 * (i + 1)).assign(store=name)
            for i, name in enumerate(names)
        ]
        return pd.concat(parts, ignore_index=True)[["store", "date", "sales"]]

    return make


@pytest.fixture(scope="session")
def make_panel(weekly):
    """A daily Panel of exactly these values, named s0, s1..., all from 2024-01-01."""
    with collected(forward=False):
        template = read(weekly(30), ReadSettings()).panel

    def make(*series):
        return replace(
            template,
            values=np.concatenate([np.asarray(values, float) for values in series]),
            offsets=np.cumsum([0, *map(len, series)]),
            starts=np.repeat(template.starts, len(series)),
            ids={"id": np.array([f"s{i}" for i in range(len(series))], object)},
            targets=np.repeat(template.targets, len(series)),
        )

    return make
