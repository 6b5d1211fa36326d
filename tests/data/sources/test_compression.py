import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile

import numpy as np
import pytest

from rnnforecast.data import limits
from rnnforecast.data.sources import compression
from rnnforecast.errors import InputError

LIMIT = 2**23


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", LIMIT)
    monkeypatch.setattr(compression, "_BLOCK_BYTES", 2**16)


def xz(data):
    return lzma.compress(data, preset=0)


def zipped(data, name="a.csv"):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return content.getvalue()


def digits(size):
    return np.random.default_rng(0).integers(48, 58, size, np.uint8).tobytes()


@pytest.mark.parametrize(
    "packed",
    [
        lambda: gzip.compress(digits(2**16)) * 129,
        lambda: bz2.compress(b"1\n" * 2**16) * 65,
        lambda: xz(b"1\n" * 2**16) * 65,
        lambda: zipped(bytes(LIMIT + 1)),
        lambda: gzip.compress(zipped(bytes(LIMIT + 1), "[Content_Types].xml")),
    ],
    ids=["gzip", "bzip2", "xz", "zip", "a workbook in gzip"],
)
def test_a_file_past_the_limit_is_refused_without_holding_it(packed):
    stream = io.BytesIO(packed())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit"):
            compression.unpacked("data", stream)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < LIMIT / 4


def test_a_file_that_only_repeats_itself_is_refused_from_its_start():
    packed = gzip.compress(b"2024-01-01,1\n" * 2**16) * 1000
    stream = io.BytesIO(packed)
    with pytest.raises(InputError, match="limit"):
        compression.unpacked("data", stream)
    assert stream.tell() * 13 * 2**16 * 1000 / len(packed) < LIMIT


def test_a_file_at_the_limit_is_read_whole():
    block = digits(2**16)
    assert compression.unpacked("data", io.BytesIO(gzip.compress(block) * 128)) == [
        ("data", block * 128)
    ]
