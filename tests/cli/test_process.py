"""What only a real process shows: imports, signals, pipes and the locale."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rnnforecast
from rnnforecast.cli import COMMANDS

COMMAND = [sys.executable, "-m", "rnnforecast"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and devices")


def run(*args, env=None, **options):
    options.setdefault("stdout", subprocess.PIPE)
    environment = os.environ | (env or {})
    return subprocess.run([*COMMAND, *args], env=environment, stderr=subprocess.PIPE, **options)


def imported(*args):
    done = run(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}, check=True, text=True)
    return {line.rsplit("|", 1)[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


@pytest.fixture
def data(stores):
    stores(["Zürich", "東京"]).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.mark.parametrize("words", [["--help"], ["train", "--help"]])
def test_help_imports_nothing_heavy(words):
    modules = imported(*words)
    assert "typer" in modules and not modules & {"numpy", "pandas", "torch", "rich"}


def test_predicting_imports_only_what_it_uses(data):
    rnnforecast.train(data, model="model.rnnf", steps=0)
    for modules in (imported("predict"), imported("forecast", data)):
        assert "numpy" in modules and not modules & {"torch", "pydantic"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_in_full_and_has_examples(cli, name):
    listing = cli("--help").out.partition("Commands")[2]
    assert f"\n  {name} " in listing and "..." not in listing
    assert f"rnnforecast {name}" in cli(name, "--help").out.partition("Examples")[2]


def test_the_version_is_printed(cli):
    assert cli("--version").out == f"rnnforecast {rnnforecast.__version__}\n"


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["trian"], "trian"),
        (["train"], "DATA"),
        (["train", "a.csv", "--horizn", "3"], "--horizon"),
        (["forecast", "a.csv", "--level", "high"], "--level takes a number"),
        (["forecast", "gone.csv"], "gone.csv"),
        (["data.csv"], "rnnforecast forecast data.csv"),
        (["predict", "sales.rnnf"], "--model sales.rnnf"),
        (["train", "data.csv", "--output", "a.csv"], "predict --output"),
        (["train", "data.csv", "--horizon", "2", "weeks"], "one word"),
        (["schedule", "dta.csv"], 'Did you mean "data.csv"'),
        (["batch", "data.csv"], "rnnforecast schedule DATA"),
        (["history", "--json", "--output", "-"], "both want standard output"),
    ],
)
def test_a_mistake_exits_with_2_and_a_hint(cli, data, words, hint):
    assert hint in cli(*words, expect=2).err


def test_the_shell_completes_an_options_choices():
    words = {"COMP_WORDS": "rnnforecast train --cell g", "COMP_CWORD": "3"}
    assert run(env=words | {"_RNNFORECAST_COMPLETE": "complete_bash"}).stdout.split() == [b"gru"]


def test_output_is_utf8_in_any_locale(data):
    done = run("inspect", data, env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}, check=True)
    assert "┤" in done.stdout.decode("utf-8")


@posix
def test_a_file_on_standard_input_is_not_overwritten(data):
    with Path(data).open("rb") as source:
        done = run("forecast", "-", "--output", data, stdin=source)
    assert done.returncode == 2 and b"is an input" in done.stderr


@posix
def test_a_closed_pipe_is_quiet(data):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("inspect", data, "--quiet", "--output", "-", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_one_line_of_error(data):
    with Path("/dev/full").open("wb") as full:
        done = run("inspect", data, "--quiet", "--json", stdout=full, env={"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stderr) == (1, b"Error: No space left on device.\n")


@posix
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_during_the_write_leaves_the_earlier_files(cli, data, monkeypatch, number, code):
    cli("train", data, "--steps", 0)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(number))
    assert "Stopped by" in cli("train", data, "--steps", 0, "--horizon", 3, expect=code).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
