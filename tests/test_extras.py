import importlib.metadata
import json
from types import SimpleNamespace

import pytest

from rnnforecast.errors import InputError
from rnnforecast.extras import require


def test_an_installed_module_is_returned():
    assert require("json", extra="report") is json


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        (None, 'pip install ".[tune]"'),
        (
            {"url": "file:///my%20work/clone", "dir_info": {"editable": True}},
            'pip install -e "/my work/clone[tune]"',
        ),
        (
            {"url": "file:///w/r.whl", "archive_info": {}},
            'pip install "rnnforecast[tune] @ file:///w/r.whl"',
        ),
        (
            {"url": "https://example.org/r.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            'pip install "rnnforecast[tune] @ git+https://example.org/r.git@abc"',
        ),
    ],
)
def test_a_missing_extra_is_installed_from_where_the_project_came(monkeypatch, origin, command):
    installed = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: installed)
    with pytest.raises(InputError, match="no_such_library") as caught:
        require("no_such_library", extra="tune")
    assert command in str(caught.value)
