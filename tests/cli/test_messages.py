"""What a person sees first: in `--help`, and among the notices."""

import re
import sys

import pytest


@pytest.mark.parametrize("name", ["train", "predict", "forecast", "backtest"])
def test_help_starts_with_the_everyday_options(cli, name):
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", cli(name, "--help").out, re.M)
    assert flags[:3] == ["--horizon", "--target", "--id"]
    assert flags.index("--json") < flags.index("--threads") < flags.index("--encoding")


def test_a_terminal_is_spared_the_routine_notices_unless_it_asks(cli, weekly, monkeypatch):
    weekly(28).assign(note=range(28)).to_csv("data.csv", index=False)
    words = ["forecast", "data.csv", "--target", "sales", "--horizon", 40]
    logged = cli(*words).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown, verbose = cli(*words).err, cli(*words, "--verbose").err
    assert "Frequency" in logged and "Frequency" in verbose and "Frequency" not in shown
    assert "longer than the history" in shown
