"""The worked example gives what its page says, from the command line, Python and a job."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/planning.md").read_text(encoding="utf-8")


def block(kind):
    return re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1]


def test_a_finance_export_becomes_next_years_plan_with_one_override(cli):
    shutil.copytree(ROOT / "sample_data", "sample_data")
    Path("out").mkdir()
    Path("out/changes.csv").write_text(re.search(r"<<'END'\n(.*?)END", PAGE, re.S)[1])
    for command in re.findall(r"^rnnforecast (forecast .*)", PAGE.replace("\\\n", ""), re.M):
        cli(*shlex.split(command))
    export = pd.read_csv("sample_data/finance_export.csv", index_col=0, thousands=",")
    plan = pd.read_excel("out/plan.xlsx", engine="calamine", index_col=[0, 1])
    this, following = (plan.xs(f"{year}-07-01", level=1) for year in (2025, 2026))
    assert this.actual["(all)"] == export.loc["Total", "Jul 2025":].sum()
    assert following.forecast["(all)"] == pytest.approx(following.forecast[1:].sum(), rel=1e-5)
    lost = following.unadjusted - following.forecast
    assert lost["Spa"] == pytest.approx(export.loc["Spa", "Jan 2025":"Feb 2025"].sum(), rel=0.2)
    assert (lost["(all)"], lost["Rooms"]) == (pytest.approx(lost["Spa"], rel=1e-3), 0)
    np.testing.assert_allclose(plan.unadjusted, pd.read_csv("out/base.csv").forecast, rtol=1e-5)

    exec(block("python"), names := {})
    np.testing.assert_allclose(names["plan"].forecast, plan.forecast)

    shutil.copy("sample_data/finance_export.csv", "out")
    Path("out/jobs.toml").write_text(block("toml") + 'steps = 0\nmax_age = "never"\n')
    cli("batch", "out/jobs.toml")
    nightly = pd.read_excel("out/plan.xlsx", engine="calamine", sheet_name=None)
    assert nightly["Adjustments"].Reason.tolist() == ["Closed for works"]
    assert nightly["Sheet1"].actual.tolist() == plan.actual.tolist()
