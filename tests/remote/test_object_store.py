import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.errors import RnnForecastError
from rnnforecast.output.writers import write_table
from rnnforecast.settings.reading import ReadSettings


def values(source):
    return read(source, ReadSettings()).panel.values.tolist()


def test_an_object_a_prefix_and_a_glob_read_as_on_a_disk(bucket, weekly):
    frame = weekly(20).round({"sales": 2})
    bucket["in/a b%20.parquet"] = frame[:10].to_parquet()
    bucket["in/old/b.csv.gz"] = gzip.compress(frame[10:].to_csv(index=False).encode())
    bucket["in/_SUCCESS"] = bucket["in/old/"] = b""
    bucket["input.csv"] = b"other,columns\n1,2\n"
    sales = frame.sales.tolist()
    assert values(f"{bucket.url}/in/a b%20.parquet") == values(f"{bucket.url}/in/*") == sales[:10]
    assert values(f"{bucket.url}/in/") == values(f"{bucket.url}/in/**/*.*") == sales


def test_partitions_and_a_delta_log_count_there_too(bucket, weekly):
    def commit(**actions):
        return "\n".join(json.dumps({verb: {"path": path}}) for verb, path in actions.items())

    for name in ("store=a/old", "store=b/new"):
        bucket[f"delta/{name}.parquet"] = weekly(20).to_parquet()
    bucket[f"delta/_delta_log/{0:020}.json"] = commit(add="store=a/old.parquet")
    bucket[f"delta/_delta_log/{1:020}.json"] = commit(
        remove="store=a/old.parquet", add="store=b/new.parquet"
    )
    assert read(f"{bucket.url}/delta", ReadSettings(id="store")).panel.ids["store"].tolist() == [
        "b"
    ]


def test_a_forecast_goes_back_to_the_store_but_never_over_its_data(bucket, weekly, cli):
    bucket["in/sales.csv"] = weekly(40).to_csv(index=False)
    cli("forecast", f"{bucket.url}/in", "--output", f"{bucket.url}/out/forecast.csv.gz")
    stored = pd.read_csv(io.BytesIO(bucket["out/forecast.csv.gz"]), compression="gzip")
    assert stored.equals(cli("forecast", f"{bucket.url}/in").table)
    for data in ("in", "in/*.csv", "in/sales.csv"):
        cli("forecast", f"{bucket.url}/{data}", "--output", f"{bucket.url}/in/sales.csv", expect=2)
    assert not [*Path().iterdir()]


def test_wrong_names_get_advice(bucket, cli, closed_port):
    bucket["sales.csv"] = b"1\n"
    assert 'Did you mean "sales.csv"' in cli("inspect", f"{bucket.url}/sale.csv", expect=2).err
    assert "no such file" in cli("inspect", "s3://typo/sales.csv", expect=2).err
    assert "no bucket" in cli("inspect", "a.csv", "--output", "s3://typo/a.csv", expect=2).err
    failure = cli("inspect", f"http://127.0.0.1:{closed_port}/a.csv?t=hush", expect=2)
    assert "curl" in failure.err and "hush" not in failure.err


@pytest.mark.parametrize(
    "work",
    [values, lambda url: write_table(pd.DataFrame({"y": [4321.5]}), url)],
    ids=["read", "write"],
)
@pytest.mark.parametrize("fault", ["down", "hang", "drop"])
def test_a_failing_server_gives_an_error_and_keeps_the_old_object(
    bucket, proxy, closed_port, impatient, fault, work
):
    old = bucket["a.csv"] = b"y\n" + b"1.5\n" * 30_000 + b"4321.5\n"
    bucket.reach_at(closed_port if fault == "down" else proxy(bucket.port, fault, b"4321.5"))
    if fault == "hang":
        impatient()
    with pytest.raises(RnnForecastError, match="server is running") as failure:
        work(f"{bucket.url}/a.csv")
    assert failure.value.exit_code == 1 and bucket["a.csv"] == old
