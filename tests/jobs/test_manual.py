"""The manual's example, from a table of metrics to the mail that cron sends."""

import re
import shlex
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs/operations.md").read_text(encoding="utf-8")


def test_the_cron_line_warns_before_the_disk_fills(cli):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})
    schedule = re.search(r"^rnnforecast (schedule .*)", PAGE.replace("\\\n", ""), re.M)[1]
    line = cli(*shlex.split(schedule), "--steps", 2).out
    done = subprocess.run(line.split(maxsplit=5)[5], shell=True, capture_output=True, text=True)
    assert done.returncode == 3
    assert "db1 is expected to be above 95" in done.stderr and "web1" not in done.stderr
    # Yesterday it was at 55 + 38 * 0.8 = 85.4, twelve days' growth short of 95.
    expected = pd.read_csv("crossings.csv", index_col="host").expected["db1"]
    assert abs(date.fromisoformat(expected) - date.today() - timedelta(days=12)).days <= 1
