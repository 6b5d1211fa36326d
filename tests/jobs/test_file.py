import shlex
from pathlib import Path

import pytest

from rnnforecast.errors import InputError
from rnnforecast.jobs.file import JOB_KEYS, load_jobs
from rnnforecast.jobs.starter import crontab_line, write_starter

JOB = '[jobs.a]\ndata = "a.csv"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "jobs.toml").write_text(text, encoding=encoding)
        return load_jobs(tmp_path / "jobs.toml")

    return load


def test_jobs_inherit_defaults_and_paths_are_relative_to_the_file(load, tmp_path):
    a, b = load(
        '[defaults]\nhorizon = 14\noutput = "out/{job}-{date}.xlsx"\n'
        f'{JOB}[jobs.b]\ndata = ["b.csv", "/feeds/c.csv"]\nhorizon = "4w"\nfuture-data = "f.csv"'
    ).jobs
    assert (a.training.horizon, b.training.horizon) == (14, "4w")
    assert a.settings.output == str(tmp_path / "out/a-{date}.xlsx")
    assert b.settings.data == (str(tmp_path / "b.csv"), "/feeds/c.csv")
    assert (b.model, b.reading.future_data) == (tmp_path / "b.rnnf", str(tmp_path / "f.csv"))


def test_a_file_saved_by_notepad_with_a_toml_date_is_read(load):
    [job] = load(f"{JOB}until = 2024-05-01\n".replace("\n", "\r\n"), "utf-8-sig").jobs
    assert job.reading.until == "2024-05-01"


def test_no_key_means_two_things():
    assert {key for key in JOB_KEYS if JOB_KEYS.count(key) > 1} == {"seed"}  # of every random draw


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOB + "horizn = 7", r'\[jobs.a\]: "horizn" is not a key. Did you mean "horizon"'),
        (JOB + 'horizon = "soon"', '"soon" is not a duration'),
        (JOB + "horizon = 4w", "not valid TOML.*line 3"),
        (JOB + 'cell = "lsmt"', "cell takes one of"),
        (JOB + "max_age = 2", "not a duration"),
        (JOB + 'max-age = "1d"\nmax_age = "2d"', "given twice"),
        (JOB + 'retrain_after = "monthly"', "retrain_after"),
        (JOB + 'retrain_drift = "yes"', "retrain_drift takes a number"),
        (JOB + "alert_above = 1\nalert_below = 2", "Swap them"),
        (JOB + "parallel = 2", r"Move it under \[batch\]"),
        (JOB + "[batch]\nhorizon = 2", r"Move it under \[defaults\]"),
        (JOB + 'output = "a.pdf"', "extension names no format"),
        (JOB + 'output = "{day}.csv"', "not a placeholder"),
        (JOB + 'output = "-"', "must name a file"),
        (JOB + 'output = "./a.csv"', "would overwrite .* the data of a"),
        (JOB + '[batch]\nlog = "jobs.toml"', "would overwrite .* the jobs file"),
        (f'[defaults]\nmodel = "m.rnnf"\n{JOB}[jobs.b]\ndata = "b.csv"', r"model of \[jobs.a\]"),
        ('[jobs.a]\ndata = "*.csv"', "read back as part of data"),
        ('[jobs.a]\ndata = "."\noutput = "out/a.csv"', "read back as part of data"),
        ('[job.a]\ndata = "a.csv"', 'Did you mean "jobs"'),
        ('[[jobs]]\ndata = "a.csv"', "there are no jobs"),
        ('[jobs]\ndata = "a.csv"', "must be a table"),
        ('[jobs."../a"]\ndata = "a.csv"', "a job's name"),
        ("[jobs.a]", "no data key"),
        ("", "there are no jobs"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_all_mistakes_are_reported_together_and_each_once(load):
    with pytest.raises(InputError) as error:
        load(f'[defaults]\nhorizon = 0\n{JOB}sead = 1\n[jobs.b]\ndata = "b.csv"\nlevel = 200')
    places = [line.split(", ")[1].split(":")[0] for line in str(error.value).splitlines()]
    assert places == ["[defaults]", "[jobs.a]", "[jobs.b]"]


def test_selecting_an_unknown_job_suggests_the_nearest(load):
    file = load('[jobs.sales]\ndata = "a.csv"\n[jobs.load]\ndata = "b.csv"')
    assert [job.name for job in file.select(["load"])] == ["load"]
    with pytest.raises(InputError, match='Did you mean "sales"'):
        file.select(["sale"])


def create(names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


def test_a_starter_file_holds_the_options_and_is_never_overwritten(tmp_path):
    path, sources = tmp_path / "jobs.toml", ["in/sales.csv", "old/sales.csv", 'Größe "1".csv']
    create(sources)
    write_starter(path, sources, {"horizon": "14", "id": ["shop"], "from_scratch": True})
    jobs = load_jobs(path).jobs
    assert [job.name for job in jobs] == ["sales", "sales_2", "Größe_1"]
    assert [job.settings.data for job in jobs] == [(str(tmp_path / name),) for name in sources]
    assert (jobs[0].training.horizon, jobs[0].reading.id) == (14, ("shop",))
    assert jobs[0].training.from_scratch
    with pytest.raises(InputError, match="exists already"):
        write_starter(path, sources, {})


def test_starter_jobs_get_different_names_whatever_their_files_are_called(tmp_path):
    create(["a.csv", "a_3.csv", "old/a.csv", "older/a.csv"])
    write_starter(
        tmp_path / "jobs.toml", ["a.csv", "a_3.csv", "old", "old/a.csv", "older/*.csv"], {}
    )
    assert [job.name for job in load_jobs("jobs.toml").jobs] == ["a", "a_3", "old", "a_2", "older"]


def test_a_job_added_to_a_starter_file_inherits_no_column_names(tmp_path):
    create(["sales.csv"])
    path = tmp_path / "jobs.toml"
    write_starter(path, ["sales.csv"], {"target": ["units"], "horizon": "7"})
    path.write_text(path.read_text() + JOB)
    sales, added = load_jobs(path).jobs
    assert (sales.reading.target, added.reading.target) == (("units",), ())
    assert added.training.horizon == 7


def test_the_crontab_line_is_absolute_and_survives_spaces_and_percent_signs():
    line = crontab_line(Path("/srv/top 10%/jobs.toml"), "4:30")
    assert line.startswith("30 4 * * * /")
    assert shlex.split(line)[-3:] == ["batch", r"/srv/top 10\%/jobs.toml", "--quiet"]
    with pytest.raises(InputError, match="time of day"):
        crontab_line(Path("jobs.toml"), "25:00")


def test_a_starter_file_holds_no_password_and_keeps_a_database_beside_it_relative(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("rnnforecast.jobs.starter._is_old", lambda *_: False)  # It would connect.
    path, sources = tmp_path / "jobs.toml", ["postgresql://me:hunter2@db/shop", "sqlite:///m.db"]
    write_starter(path, sources, {"query": "select *\nfrom sales"})
    assert "hunter2" not in path.read_text() and '"sqlite:///m.db"' in path.read_text()
    assert {job.name: job.source for job in load_jobs(path).jobs} == {
        "shop": "postgresql://me@db/shop",
        "m": f"sqlite:///{tmp_path}/m.db",
    }


def test_a_horizon_may_be_a_last_date(load):
    assert load(JOB + "horizon = 2030-12-31").jobs[0].training.horizon == "2030-12-31"
