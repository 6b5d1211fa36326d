import bz2
import gzip
import lzma
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.data import limits, source_files
from rnnforecast.data.files import clean
from rnnforecast.data.sources import contents

SALES = [12.5, 14.0, 9.25, 11.0, 13.5, 10.0]


@pytest.fixture
def frame():
    days = pd.date_range("2024-01-01", periods=6)
    return pd.DataFrame({"date": days, "sales": SALES})


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_usual_separator_and_line_end(read, frame, delimiter, line_end):
    result = read(frame.to_csv(index=False, sep=delimiter, lineterminator=line_end).encode())
    assert (result.values, result.times[0]) == (SALES, "2024-01-01")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings_are_detected(read, stores, encoding):
    names = ["Düsseldorf Süd", "München Straße"]
    result = read(stores(names, 20).to_csv(index=False).encode(encoding))
    assert list(result.series) == names


def test_a_euro_sign_in_a_windows_header_survives(read, weekly):
    text = weekly().rename(columns={"sales": "Preis in €"}).to_csv(index=False)
    result = read(text.encode("cp1252"))
    assert list(result.series) == ["Preis in €"] and "--encoding" in result.notices["encoding"]


def test_an_accent_far_into_an_ascii_file_survives(read, stores):
    text = stores([*(f"s{i}" for i in range(60)), "Zürich"]).to_csv(index=False)
    assert "Zürich" in read(text).series


def test_encoding_and_delimiter_can_be_named(read, frame):
    text = frame.rename(columns={"sales": "売上"}).to_csv(index=False, sep="^")
    assert read(text.encode("cp932"), encoding="cp932", delimiter="^").series == {"売上": SALES}


def test_a_wrong_encoding_is_refused_by_line(refusal):
    assert "line 2" in refusal("a,y\né,1\n".encode("cp1252"), encoding="utf-8")


def test_columns_aligned_with_spaces(read):
    result = read(
        "# CO2\n  year month   ppm\n  1999    11  7.5\n  1999    12  10.5\n  2000     1  8\n"
    )
    assert (result.values, result.times[-1]) == ([7.5, 10.5, 8], "2000-01-01")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files_are_known_by_their_content(read, frame, pack):
    assert read(pack(frame.to_csv(index=False).encode())).values == SALES


def test_a_zip_is_read_without_its_notes(read, frame):
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("README.txt", "About this data")
        archive.writestr("__MACOSX/._a.csv", "\0")
        archive.writestr("a.csv", frame[:3].to_csv(index=False))
        archive.writestr("b.csv", frame[3:].to_csv(index=False))
    assert read("data.zip").values == SALES


def test_a_cut_off_archive_is_refused(refusal, frame):
    assert "unpacked" in refusal(gzip.compress(frame.to_csv().encode())[:-9])


def test_unpacked_size_is_limited(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    assert "limit" in refusal(gzip.compress(b"1\n" * 1000))


def test_thousands_of_columns_with_hardly_a_row_are_refused(refusal):
    names = ",".join(f"c{i}x" for i in range(10_001))
    assert "long form" in refusal(names + "\n" + "1," * 10_000 + "1\n")


def test_a_tsv_is_split_at_its_tabs_however_many_commas_it_has(read):
    rows = [f"M,NR,I55,DOM,{geo}\t: \t: \t7 \t9 p\n" for geo in ("AT", "BE")]
    Path("a.tsv").write_text("f,u,n,r,geo\t2021-01\t2021-02\t2021-03\t2021-04\n" + "".join(rows))
    assert read("a.tsv").values == [7, 9, 7, 9]


@pytest.mark.parametrize("delimiter", ",;")
def test_quotes_and_marks_in_ids_do_not_hide_the_delimiter(read, stores, delimiter):
    names = {"<b title='a'>", '"><i>{{ 7 }}', "a|b;c"}
    assert set(read(stores(names, 9).to_csv(index=False, sep=delimiter)).series) == names


def test_columns_are_limited(refusal):
    assert "50,000" in refusal("a," * 50_001 + "\n" + "1," * 50_001 + "\n")


def test_parquet_with_its_index(read, frame):
    frame.set_index("date").to_parquet("data.parquet")
    result = read("data.parquet")
    assert (result.values, result.times[0]) == (SALES, "2024-01-01")


@pytest.mark.parametrize("index", [pd.period_range, pd.date_range])
def test_a_dataframe_may_keep_its_time_in_the_index(read, index):
    result = read(pd.DataFrame({"sales": SALES}, index("2024-01-01", periods=6, freq="D")))
    assert (result.values, result.times[0]) == (SALES, "2024-01-01")


def test_a_dataframe_of_mixed_objects(read, frame):
    mixed = frame.assign(date=frame.date.dt.date, sales=[1, "2.5", None, 4.0, "n/a", 6])
    assert read(mixed).values == [1, 2.5, None, 4, None, 6]


def test_a_workbook_gives_its_largest_sheet_or_the_one_named(read, refusal, frame):
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter") as book:
        frame[:3].set_axis(["date", "y"], axis=1).to_excel(book, sheet_name="Draft", index=False)
        frame.assign(sales=1.234).to_excel(
            book, sheet_name="Final", index=False, startrow=2, startcol=1
        )
        book.sheets["Final"].write(0, 0, "Sales report")
    result = read("book.xlsx")
    assert (result.values, result.times[0]) == ([1.234] * 6, "2024-01-01")
    assert "Final" in result.notices["sheet"]
    assert read("book.xlsx", sheet="draft").values == SALES[:3]
    assert '"Draft", "Final"' in refusal("book.xlsx", sheet="Old")


@pytest.mark.parametrize("source", ["parts", "parts/*.csv", ["parts/b.csv", "parts/a.csv"]])
def test_several_files_are_one_data_set(read, frame, source):
    Path("parts").mkdir()
    frame[:4].to_csv("parts/a.csv", index=False)
    frame[3:][["sales", "date"]].rename(columns=str.upper).to_csv(
        "parts/b.csv", index=False, sep=";"
    )
    assert read(source).values == SALES
    assert len(source_files(source)) == 2


def test_a_file_for_each_series_is_named_by_its_file(read, frame):
    frame.to_csv("north.csv", index=False)
    frame.assign(sales=frame.sales * 2).to_csv("south.csv", index=False)
    result = read("*.csv")
    assert result.series == {"north": SALES, "south": [2 * value for value in SALES]}
    assert list(read("south.csv", result.schema).series) == ["south"]


def test_partition_folders_are_columns(read, stores):
    stores(days=10).to_parquet("lake", partition_cols=["store"])
    assert list(read("lake").series) == ["east", "north", "south"]


def test_a_fault_is_traced_to_its_file(read, daily):
    Path("a.csv").write_text(daily([1, 2, 3, 4, 5, 6, 7]))
    Path("b.csv").write_text("date,sales\n2024-01-08,oops\n2024-01-09,9\n")
    assert "line 2 of b.csv" in read("*.csv").notices["stray-text"]


def test_files_that_do_not_belong_together_are_refused(refusal, frame):
    frame.to_csv("a.csv", index=False)
    frame.rename(columns={"sales": "cost"}).to_csv("b.csv", index=False)
    assert '"cost", "sales"' in refusal("*.csv")


def test_a_mistyped_name_gets_the_nearest(refusal, frame):
    frame.to_csv("sales.csv")
    assert 'Did you mean "sales.csv"' in refusal("sale.csv")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n\n",
        b"date,sales\n",
        b"name,city\nAnn,Oslo\n",
        b"\x00\x01\x02" * 50,
        b'{"a": 1}',
        b"PAR1..",
    ],
)
def test_a_file_with_nothing_to_forecast_is_refused_by_name(refusal, content):
    assert "data.csv" in refusal(content)


FAST_PATH_CASES = {
    "clean": lambda text: text,
    "a title and a mark": lambda text: "\ufeffSales report\n\n" + text,
    "a total": lambda text: text + "Total,,9\n",
    "a footer": lambda text: text + "Source: accounts\n",
    "stray text": lambda text: text + "7,2024-01-20 00:00:00,oops\n7,2024-01-20 01:00:00,1.5\n",
    "a gap": lambda text: text + "7,2024-01-20 00:00:00,NA\n7,2024-01-20 01:00:00,1.5\n",
    "infinity": lambda text: text + "7,2024-01-20 00:00:00,inf\n7,2024-01-20 01:00:00,1.5\n",
    "a cut": lambda text: text + "7,2024-01-2",
    "an empty line": lambda text: text + "\n7,2024-01-20 00:00:00,1.5\n",
    "UTC": lambda text: text.replace(":00,", ":00Z,"),
    "whole numbers": lambda text: text.replace(".", ""),
    "a line break": lambda text: text + '"a\nb",2024-01-20 00:00:00,1.5\n',
    "a late accent": lambda text: (text + "München Süd,2024-01-20 00:00:00,1.5\n").encode("cp1252"),
}


@pytest.mark.parametrize("case", FAST_PATH_CASES)
def test_a_large_file_reads_as_a_small_one_does(read, monkeypatch, case):
    hours = pd.date_range("2024-01-01", periods=300, freq="h")
    rows = [f"{s},{t},{i % 89 + 0.25}\n" for s in ("007", "7") for i, t in enumerate(hours)]
    content = FAST_PATH_CASES[case]("store,time,sales\n" + "".join(rows))
    careful = read(content)
    monkeypatch.setattr(clean, "LARGE_BYTES", 0)
    monkeypatch.setattr(clean, "_BLOCK_BYTES", 8000)
    if case in ("clean", "a title and a mark", "a gap", "UTC"):
        monkeypatch.delattr(contents, "read_delimited")
    fast = read(content)
    assert (fast.series, fast.times) == (careful.series, careful.times)
    assert fast.notices == careful.notices


def test_a_folder_keeps_data_about_licenses_and_skips_its_own_license(read, frame):
    Path("data").mkdir()
    Path("data/LICENSE.txt").write_text("Free to use")
    frame[:3].to_csv("data/january.csv", index=False)
    frame[3:].to_csv("data/licenses_february.csv", index=False)
    assert read("data").values == SALES


def test_a_file_with_one_possible_delimiter_needs_no_detector(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "clevercsv.consistency", None)
    assert read('date;note;y\n2024-01-01;"a, b";4\n2024-01-02;c;5\n').values == [4, 5]
