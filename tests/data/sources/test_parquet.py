"""Parquet's types, and folders as Spark, Dask and Delta Lake write them."""

import glob
import gzip
import json
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

DAYS = pd.date_range("2024-01-01", periods=8)
KG = [1.125, 2.25, 3.001, 2.751, 4.003, 3.507, 5.251, 4.125]
FRAME = pd.DataFrame({"date": DAYS, "kg": KG})


def saved(name="a.parquet", **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), name)
    return name


def test_a_decimal_is_a_number_whatever_the_text_beside_it(read):
    kg = pa.array([Decimal(f"{kg:.3f}") for kg in KG], pa.decimal128(10, 3))
    assert read(saved(date=DAYS, size=["1,5 l"] * 8, kg=kg), target="kg").values == KG


@pytest.mark.parametrize(("kind", "base"), [(pa.int64(), 2**60), (pa.decimal128(38), 10**30)])
def test_long_ids_stay_apart_beside_a_null(read, kind, base):
    ids = pa.array([base + 1] * 8 + [base + 2] * 8 + [None], kind)
    result = read(saved(date=[*DAYS, *DAYS, DAYS[0]], sku=ids, kg=[*KG, *KG, 1.0]), id="sku")
    assert result.series[str(base + 1)] == result.series[str(base + 2)] == KG


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_a_duration_is_read_in_seconds(read, unit):
    waits = pd.to_timedelta([round(1000 * kg) for kg in KG], unit="ms").as_unit(unit)
    assert read(saved(date=DAYS, wait=waits)).values == KG
    assert read(pd.DataFrame({"date": DAYS, "wait": waits})).values == KG


def test_numbers_stay_numbers_where_parts_differ_in_type(read):
    saved("parts/a.parquet", date=DAYS[:2], size=["1,5 l"] * 2, kg=[7, 8])
    saved("parts/b.parquet", date=DAYS[2:3], size=["1,5 l"], kg=[None])
    saved("parts/c.parquet", date=DAYS[3:], size=["1,5 l"] * 5, kg=KG[3:])
    assert read("parts", target="kg").values == [7, 8, None, *KG[3:]]


def ways_to_name(folder):
    """The folder, a quoted glob, and the same glob as a shell expands it."""
    return [folder, f"{folder}/*", sorted(glob.glob(f"{folder}/*"))]  # noqa: PTH207


def test_a_spark_folder_with_markers_and_empty_parts(read):
    Path("out/_temporary").mkdir(parents=True)
    for marker in ("_SUCCESS", "_committed_17", ".part-00000.csv.crc", "part-00002-ab.csv"):
        Path("out", marker).touch()
    FRAME.assign(kg=0).to_csv("out/_temporary/part-00000.csv", index=False)
    FRAME[:4].to_csv("out/part-00000-ab.csv", index=False)
    FRAME[:0].to_csv("out/part-00001-ab.csv", index=False)
    Path("out/part-00003-ab.csv.gz").write_bytes(gzip.compress(b""))
    FRAME[4:].to_csv("out/part-00004", index=False)
    for source in ways_to_name("out"):
        assert read(source).values == KG


def test_an_empty_export_among_others_is_still_refused(refusal):
    FRAME.to_csv("north.csv", index=False)
    Path("south.csv").touch()
    assert "south.csv" in refusal("*.csv")


def test_partitions_are_unescaped_and_a_null_one_is_blank(read):
    saved("lake/store=a%2Fb/part-0.parquet", date=DAYS, kg=KG)
    saved("lake/store=__HIVE_DEFAULT_PARTITION__/part-0.parquet", date=DAYS, kg=KG)
    Path("lake/_SUCCESS").touch()
    for source in ways_to_name("lake"):
        assert {*read(source).panel.ids["store"]} == {"a/b", ""}


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_dask_folder(read, kind):
    frame = pytest.importorskip("dask.dataframe").from_pandas(FRAME, npartitions=3)
    if kind == "csv":
        frame.to_csv("out", compute_kwargs={"scheduler": "synchronous"})
    else:
        frame.to_parquet("out", write_metadata_file=True)
    for source in ways_to_name("out"):
        assert read(source).series == {"kg": KG}


@pytest.mark.parametrize("checkpoint", [False, True])
@pytest.mark.parametrize("partitions", [None, ["store"]])
def test_a_delta_table_holds_only_its_current_files(read, checkpoint, partitions):
    deltalake = pytest.importorskip("deltalake")

    def write(frame, mode):
        rows = pa.Table.from_pandas(frame.assign(store="a b:c"), preserve_index=False)
        deltalake.write_deltalake("delta", rows, mode=mode, partition_by=partitions)

    write(FRAME.assign(kg=FRAME.kg * 10), "error")
    write(FRAME[:2], "overwrite")
    write(FRAME[2:4], "append")
    if checkpoint:
        deltalake.DeltaTable("delta").create_checkpoint()
        for commit in Path("delta/_delta_log").glob("*[01].json"):
            commit.unlink()
    write(FRAME[4:], "append")
    deltalake.DeltaTable("delta").optimize.compact()
    for source in [*ways_to_name("delta"), "delta/**/*.parquet"]:
        result = read(source)
        assert (result.values, result.dataset.rows) == (KG, 8)


@pytest.mark.parametrize(
    ("version", "action", "cause"),
    [
        (0, {"add": {"path": "a.parquet", "deletionVector": {"cardinality": 1}}}, "REORG"),
        (0, {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}, "mapping"),
        (0, {"add": {"path": "gone.parquet"}}, "gone.parquet"),
        (0, {"add": {"size": 1}}, "damaged"),
        (1, {"add": {"path": "a.parquet"}}, "version 0"),
    ],
)
def test_a_delta_table_that_would_be_misread_is_refused(refusal, version, action, cause):
    saved("delta/a.parquet", date=DAYS, kg=KG)
    Path("delta/_delta_log").mkdir()
    Path(f"delta/_delta_log/{version:020}.json").write_text(json.dumps(action))
    assert cause in refusal("delta")


def test_an_iceberg_table_is_refused(refusal):
    saved("table/data/a.parquet", date=DAYS, kg=KG)
    Path("table/metadata").mkdir()
    Path("table/metadata/v1.metadata.json").write_text("{}")
    assert "Iceberg" in refusal("table")


def test_the_fields_of_a_struct_are_columns(read):
    result = read(saved(window=[{"start": day} for day in DAYS], sums=[{"kg": kg} for kg in KG]))
    assert (result.series, result.times[0]) == ({"sums.kg": KG}, "2024-01-01")


def test_a_files_own_date_goes_before_that_of_its_folder(read):
    for day, kg in zip(DAYS, KG, strict=True):
        saved(f"feed/dt={day + pd.Timedelta(days=1):%F}/part-0.parquet", date=[day], kg=[kg])
    assert read("feed").times[0] == "2024-01-01"
