"""Each guide's own commands give what its text says."""

import re
import subprocess
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast

DOCS = Path(__file__).parents[2] / "docs"


def test_a_finance_export_becomes_next_years_plan_with_one_override(follow, cli):
    page = DOCS / "plan-revenue.md"
    *_, changes, _ = follow(page)
    export = pd.read_csv("sample_data/finance_export.csv", index_col=0, thousands=",")
    plan = pd.read_excel("plan.xlsx", engine="calamine", index_col=[0, 1])
    this, following = (plan.xs(f"{year}-07-01", level=1) for year in (2025, 2026))
    assert this.actual["(all)"] == export.loc["Total", "Jul 2025":].sum()
    assert following.forecast["(all)"] == pytest.approx(following.forecast[1:].sum(), rel=1e-5)
    lost = following.unadjusted - following.forecast
    assert lost["Spa"] == pytest.approx(export.loc["Spa", "Jan 2025":"Feb 2025"].sum(), rel=0.2)
    assert (lost["(all)"], lost["Rooms"]) == (pytest.approx(lost["Spa"], rel=1e-3), 0)
    np.testing.assert_allclose(plan.unadjusted, pd.read_csv("base.csv").forecast, rtol=1e-5)
    assert "Spa" in changes

    options = {"totals": True, "total_per": "year", "fiscal_start": 7}
    works = pd.read_csv("changes.csv")
    in_python = rnnforecast.forecast("sample_data/finance_export.csv", adjust=works, **options)
    np.testing.assert_allclose(in_python.forecast, plan.forecast)

    job = re.search(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S)[1]
    Path("jobs.toml").write_text(job + 'steps = 0\nmax_age = "never"\n')  # the sample has aged
    Path("plan.xlsx").unlink()
    cli("batch")
    nightly = pd.read_excel("plan.xlsx", engine="calamine", sheet_name=None)
    assert nightly["Adjustments"].Reason.tolist() == ["Closed for works"]
    assert nightly["Sheet1"].actual.tolist() == plan.actual.tolist()


def test_an_order_covers_promoted_demand_at_its_service_level(follow):
    page = DOCS / "order-stock.md"
    follow(page)
    order, parts, always = (
        pd.read_csv(f"{name}.csv", index_col="store")
        for name in ("order", "parts", "order_if_always")
    )
    quoted = [int(n.replace(",", "")) for n in re.findall(r"\d,\d00", page.read_text("utf-8"))]
    assert order.loc["Airport", ["forecast", "q_95"]].tolist() == pytest.approx(quoted, rel=0.05)
    daily = rnnforecast.forecast("sample_data/store_sales.csv", horizon=10, quantile=0.95)
    assert (order.forecast < order.q_95).all()
    assert (order.q_95 < daily.groupby("store").q_95.sum()).all()

    plan = pd.read_csv("plan.csv").query("date <= '2025-12-10'")
    is_promoted = plan.groupby("store").promo.any()
    assert 0 < is_promoted.sum() < len(order)
    assert (parts.part_promo > 0).equals(is_promoted)
    # The sample's promotions lift sales by 40%.
    lift = always.forecast / (parts.forecast - parts.part_promo)
    np.testing.assert_allclose(lift, 1.4, atol=0.06)

    # Of 72 orders at 95%, over ten would fall short once in a thousand times.
    past = pd.read_csv("past.csv")
    assert len(past) == 72 and (past.actual > past.q_95).sum() <= 10


def test_the_cron_line_warns_before_the_disk_fills(follow):
    line, _ = follow(DOCS / "disk-alert.md")
    done = subprocess.run(line.split(maxsplit=5)[5], shell=True, capture_output=True, text=True)
    assert done.returncode == 3
    assert "db1 is expected to be above 95 on" in done.stderr and "web1" not in done.stderr
    assert set(pd.read_csv("forecasts/metrics.csv").host) == {"db1", "web1"}
    # Yesterday it was at 55 + 38 * 0.8 = 85.4, twelve days' growth short of 95.
    expected = pd.read_csv("crossings.csv", index_col="host").expected["db1"]
    assert abs(date.fromisoformat(expected) - date.today() - timedelta(days=12)).days <= 1
