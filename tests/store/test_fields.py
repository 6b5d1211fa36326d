import dataclasses
import typing
from pathlib import Path

import pytest

from rnnforecast.settings.base import Frame
from rnnforecast.store import fields, model_file
from rnnforecast.store.codec import FORMAT_VERSION, to_bytes
from rnnforecast.store.model_file import TrainedModel

RELEASED = sorted((Path(__file__).parents[1] / "release").glob("0.1.0/*.rnnf"))
NOT_STORED = {"TrainedModel": {"format_version"}}


def classes_within(kind, outer=()):
    if kind in outer:
        return
    if dataclasses.is_dataclass(kind) and kind is not Frame:  # training drops those
        yield kind
    inner = typing.get_type_hints(kind).values() if dataclasses.is_dataclass(kind) else ()
    for each in (*inner, *typing.get_args(kind)):
        yield from classes_within(each, (*outer, kind))


@pytest.mark.parametrize(
    "kind", list(dict.fromkeys(classes_within(TrainedModel))), ids=lambda kind: kind.__name__
)
def test_every_field_of_a_stored_class_is_named(kind):
    held = {field.name for field in dataclasses.fields(kind)} - NOT_STORED.get(kind.__name__, set())
    assert set(fields.attributes(kind).values()) == held, "Name it in rnnforecast/store/fields.py."


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_migrated_model_is_saved_in_the_current_format_and_reads_back(path):
    old = model_file.load(path)
    model_file.save(old, "new.rnnf")
    new = model_file.load("new.rnnf")
    assert (old.format_version, new.format_version) == (1, FORMAT_VERSION)
    assert to_bytes(new) == to_bytes(old)
