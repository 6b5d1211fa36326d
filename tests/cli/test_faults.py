"""Faults of the machine and its set-up end in a message, never a traceback."""

import subprocess
import sys
from pathlib import Path

import pytest

import rnnforecast


@pytest.fixture
def data(weekly):
    weekly(60).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize(
    "words",
    [
        "forecast data.csv --output loop.csv",
        "forecast data.csv --output loop.csv/out.csv",
        "forecast data.csv --plot loop.csv/chart.png",
        "forecast data.csv --scheduler local --output loop.csv/parts",
        "train data.csv --model loop.csv",
        "forecast loop.csv",
        "predict --model loop.csv",
        "batch loop.csv",
        "schedule data.csv --jobs loop.csv",
    ],
)
def test_a_link_that_leads_back_to_itself_is_named(cli, data, words):
    Path("loop.csv").symlink_to("loop.csv")
    assert "loop.csv" in cli(*words.split(), expect=2).err.partition("Error:")[2]


def test_a_network_that_cannot_be_allocated_is_out_of_memory(cli, data, monkeypatch):
    import torch

    monkeypatch.setattr("rnnforecast.forecasting.fitting.fit", lambda *_, **__: torch.empty(2**55))
    assert "smaller --hidden" in cli("train", data, expect=1).err
    with pytest.raises(rnnforecast.RnnForecastError, match="Out of memory"):
        rnnforecast.train(data)


def test_training_without_torch_says_how_to_get_it(data):
    script = "import sys; sys.modules['torch'] = None; from rnnforecast.cli import main; main()"
    command = [sys.executable, "-c", script, "train", data]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "pip install torch" in done.stderr


def test_the_commands_need_no_docstrings():
    command = [sys.executable, "-OO", "-m", "rnnforecast", "--help"]
    assert "pretrain" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_script_with_no_main_guard_can_start_a_local_cluster(data):
    pytest.importorskip("distributed")
    Path("script.py").write_text(
        "from rnnforecast.cluster import connection\n"
        "print('ran')\n"
        "connection.machine_cores = lambda: 1\n"
        "with connection.connected('local') as cluster:\n"
        "    print(*cluster(abs, [-3]))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ran\n3\n", "")
