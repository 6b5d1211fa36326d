"""A password in a URL works for the run, and reaches no file and no message."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

QUERY = ["--query", "select * from sales"]


@pytest.fixture
def shop(postgres, weekly):
    today = pd.Timestamp.now().normalize()
    postgres.store("sales", weekly(100).assign(date=pd.date_range(end=today, periods=100)))
    return postgres


def places_with(secret, runs):
    contents = {f"run {i}": (run.out + run.err).encode() for i, run in enumerate(runs)}
    for path in filter(Path.is_file, Path().rglob("*")):
        contents[str(path)] = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as book:
                contents[str(path)] = b"".join(map(book.read, book.namelist()))
    return [place for place, content in contents.items() if secret.encode() in content]


def test_commands_keep_no_password_and_take_it_from_the_usual_places(shop, cli, monkeypatch):
    runs = [
        cli("train", shop.url, *QUERY, "--steps", 1),
        cli("inspect", shop.url, *QUERY, "--json"),
        cli("predict", shop.url, "--output", shop.url, "--output-table", "forecasts"),
        cli("predict", shop.url, "--output", "plan.xlsx"),
        cli("report", shop.url),
        cli("predict", expect=1),
    ]
    assert "password-not-kept" in runs[0].err and ".pgpass" in runs[-1].err
    assert places_with(shop.password, runs) == []
    Path("pgpass").write_text(f"*:*:*:ann:{shop.password}\n")
    Path("pgpass").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", "pgpass")
    from_file = cli("predict").out
    Path("pgpass").unlink()
    monkeypatch.setenv("PGPASSWORD", shop.password)
    assert cli("predict").out == from_file != ""


@pytest.mark.parametrize("password", ["hush@hush/hush#", "{hush}", "hush hush"])
def test_no_mistake_echoes_a_password(shop, cli, password):
    url = shop.url.replace(shop.password, password)
    Path("a.csv").write_text("y\n" + "1\n2\n4\n" * 10)
    runs = [
        cli("inspect", url, *QUERY, expect=1),
        cli("inspect", url, expect=2),
        cli("inspect", url.replace("postgresql", "postgre"), *QUERY, expect=2),
        cli("inspect", "a.csv", "--output", url, expect=2),
        cli("inspect", "a.csv", "--output", url, "--output-table", "t", expect=1),
    ]
    assert places_with("hush", runs) == []


def test_a_key_in_the_url_of_an_object_is_not_kept(bucket, weekly, cli):
    bucket["sales.csv"] = weekly(60).to_csv(index=False)
    url = bucket.url.replace("//", "//KEYID:hush/hush@")
    runs = [
        cli("train", f"{url}/sales.csv", "--steps", 1),
        cli("predict", "--output", f"{url}/forecast.csv"),
        cli("inspect", f"{url}/typo.csv", expect=2),
    ]
    assert bucket["forecast.csv"].startswith(b"date,forecast")
    assert places_with("hush", runs) == places_with("KEYID", runs) == []


def test_jobs_keep_no_password_whether_they_succeed_or_fail(shop, cli):
    Path("jobs.toml").write_text(
        f"""batch.prometheus = "jobs.prom"
        [defaults]
        data = "{shop.url}"
        output = "{shop.url}"
        output_table = "forecasts"
        steps = 1
        horizon = 3
        [jobs.sales]
        query = "select * from sales"
        [jobs.typo]
        query = "select * from salse"
        """
    )
    runs = [cli("batch", "jobs.toml", "--json", expect=3)]
    first = shop("select * from forecasts")
    runs += [cli("batch", "jobs.toml", "--job", "sales"), cli("history", "jobs.toml", "--json")]
    shop("delete from sales where date < now() - interval '20 days'")
    runs += [cli("batch", "jobs.toml", expect=3)]
    assert "shrank" in runs[-1].err
    assert len(first) == 3 and shop("select * from forecasts") == first
    runs += [cli("schedule", shop.url, *QUERY, "--jobs", "new/jobs.toml")]
    assert "postgresql://ann@" in Path("new/jobs.toml").read_text()
    assert places_with(shop.password, runs) == ["jobs.toml"]


def test_a_missing_sqlite_file_is_named_without_a_password(cli):
    run = cli("inspect", "sqlite:///typo.db;password=hush", *QUERY, expect=2)
    assert "no file typo.db." in " ".join(run.err.split())
    assert places_with("hush", [run]) == []
