"""Whatever `train` and `predict` can do, a job can."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TINY = "hidden = 8\nsteps = 2\nthreads = 1\n"


def machines(count):
    random = np.random.default_rng(0)
    rows = [
        (f"m{machine}", step, random.normal(machine % 2), ("sound", "worn")[machine % 2])
        for machine in range(count)
        for step in range(1, 11)
    ]
    pd.DataFrame(rows, columns=["machine", "step", "hum", "state"]).to_csv("sales.csv", index=False)


def test_a_job_gives_labels_and_retrains_when_there_are_more_sequences(project):
    project.configure('label = "state"\nid = "machine"', defaults=TINY)
    machines(20)
    table = pd.read_csv(project.night().output)
    assert list(table) == ["machine", "prediction", "probability"] and len(table) == 20
    assert project.night(31).action == "reused"
    machines(24)
    assert project.night(32).action == "replaced"


def test_a_job_forecasts_states_and_refuses_a_threshold_on_them(project):
    frame = project.feed()
    frame.assign(sales=np.where(frame.sales > 90, "busy", "calm")).to_csv("sales.csv", index=False)
    project.configure('target = "sales"\nhorizon = 3', defaults=TINY)
    table = pd.read_csv(project.night().output)
    assert list(table) == ["date", "forecast", "probability"] and len(table) == 3
    project.configure('target = "sales"\nhorizon = 3\nalert_above = 1', defaults=TINY)
    assert "needs a model that forecasts numbers" in project.night(expect=2).reason


def test_a_job_draws_its_forecast(trained):
    pytest.importorskip("matplotlib")
    trained.configure('plot = "charts/{job}.svg"')
    assert trained.night().action == "reused"
    assert "<svg" in Path("charts/sales.svg").read_text()


def test_a_job_forecasts_up_to_a_date_and_totals_by_month(project):
    project.configure('horizon = 2024-05-31\ntotal_per = "month"')
    sales = project.feed().sales
    table = pd.read_csv(project.night().output)
    assert list(table.date) == ["2024-04-01", "2024-05-01"]
    assert table.actual[0] == pytest.approx(sales[91:].sum())
    project.feed(101)
    assert project.night(1).action == "reused"


def test_a_job_reads_events_from_beside_its_file_and_again_each_night(project, monkeypatch):
    frame, events = project.feed(), project.folder / "events.csv"
    days = frame.date[[10, 25, 47, 58, 71, 90]]
    frame.loc[days.index, "sales"] *= 2
    frame.to_csv("sales.csv", index=False)
    events.write_text("event,start,end\n" + "".join(f"fair,{d:%F},{d:%F}\n" for d in days))
    project.configure('events = "events.csv"')
    monkeypatch.chdir(project.folder.parent)
    usual = pd.read_csv(project.night().output).forecast[2]
    events.write_text(events.read_text() + "fair,2024-04-12,2024-04-12\n")
    outcome = project.night(1)
    assert outcome.action == "reused"
    assert pd.read_csv(outcome.output).forecast[2] == pytest.approx(2 * usual, rel=0.2)
