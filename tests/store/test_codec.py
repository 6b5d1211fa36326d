from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import safetensors.numpy
from numpy.typing import NDArray

from rnnforecast.errors import InputError
from rnnforecast.store import codec, fields, migrations


@dataclass(frozen=True)
class Inner:
    pair: tuple[str, float] = ("é", 0.1)
    names: NDArray[np.object_] | None = None


@dataclass(frozen=True)
class Outer:
    members: tuple[dict[str, NDArray[np.float32]], ...] = ()
    inner: Inner | None = None
    span: int | str | None = None
    free: dict[str, Any] = field(default_factory=dict)


@pytest.fixture(autouse=True)
def names(monkeypatch):
    names = {"Inner": "pair names", "Outer": "members inner span free"}
    names |= {"Older": "span", "Newer": "wings", "Renamed": "span=reach"}
    monkeypatch.setattr(fields, "_FIELDS", names)


def stored(value):
    Path("m.rnnf").write_bytes(codec.to_bytes(value))
    return "m.rnnf"


def example():
    weights = {"w": np.arange(6, dtype=np.float16).reshape(2, 3).T, "b": np.array(2.5)}
    inner = Inner(names=np.array(["007", "日本"], object))
    return Outer((weights,), inner, "4w", {"mae": np.float64(1.5), "none": None})


def test_nested_values_come_back_with_their_types():
    back = codec.read(stored(example()), Outer)[0]
    assert back.members[0]["w"].dtype == np.float16
    assert back.members[0]["w"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert back.members[0]["b"].shape == ()
    assert (back.inner.pair, back.inner.names.tolist()) == (("é", 0.1), ["007", "日本"])
    assert (back.span, back.free) == ("4w", {"mae": 1.5, "none": None})


def test_it_is_an_ordinary_safetensors_file():
    assert sorted(safetensors.numpy.load_file(stored(example()))) == [
        "/members/0/b",
        "/members/0/w",
    ]


def test_fields_added_since_the_file_was_written_take_their_defaults():
    older = make_dataclass("Older", [("span", int)])(3)
    assert codec.read(stored(older), Outer)[0] == Outer(span=3)


def test_a_renamed_attribute_keeps_its_stored_name():
    older, renamed = (
        make_dataclass("Older", [("span", int)]),
        make_dataclass("Renamed", [("reach", int)]),
    )
    assert codec.to_bytes(renamed(3)) == codec.to_bytes(older(3))
    assert codec.read(stored(older(3)), renamed)[0] == renamed(3)


def test_only_an_older_version_is_migrated_and_its_arrays_with_it(monkeypatch):
    def widen(content):
        content["members"][0]["w"] = np.pad(content["members"][0]["w"], (0, 1))

    monkeypatch.setattr(migrations, "_STEPS", {1: [widen]})
    assert codec.read(stored(example()), Outer)[0].members[0]["w"].shape == (3, 2)
    with monkeypatch.context() as patch:
        patch.setattr(codec, "FORMAT_VERSION", 1)
        path = stored(example())
    back, version = codec.read(path, Outer)
    assert (back.members[0]["w"].shape, version) == ((4, 3), 1)


def test_text_beyond_the_limit_of_a_safetensors_header_reads_back():
    value = Outer(example().members, span='"' * 26_000_000)  # 104 MB, once escaped twice
    back = codec.read(stored(value), Outer)[0]
    assert back.span == value.span and back.members[0]["b"] == 2.5


def test_a_field_from_a_later_release_is_not_ignored():
    with pytest.raises(InputError, match=r'"wings", from a newer release'):
        codec.read(stored(make_dataclass("Newer", ["wings"])(2)), Outer)


def test_a_newer_format_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(codec, "FORMAT_VERSION", 99)
        path = stored(example())
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        codec.read(path, Outer)


@pytest.mark.parametrize(
    "content", [b"", b"date,sales\n", safetensors.numpy.save({"w": np.zeros(3)}, {"by": "them"})]
)
def test_a_foreign_file_is_named(content):
    Path("other").write_bytes(content)
    with pytest.raises(InputError, match=r"other is (empty|not a rnnforecast model)"):
        codec.read("other", Outer)


def test_every_cut_and_every_changed_byte_is_caught():
    whole = codec.to_bytes(example())
    for index in range(len(whole)):
        changed = whole[:index] + bytes([whole[index] ^ 1]) + whole[index + 1 :]
        for content in (whole[:index], changed):
            Path("m.rnnf").write_bytes(content)
            with pytest.raises(InputError, match=r"m\.rnnf"):
                codec.read("m.rnnf", Outer)
