"""Optional libraries, imported when used."""

import importlib
import importlib.metadata
import json
from types import ModuleType

from rnnforecast.errors import InputError


def require(module: str, *, extra: str) -> ModuleType:
    """Import a module that an extra provides, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {error.name}, which comes with the "{extra}" extra. '
            f"Install it with: {_install_command(extra)}"
        ) from None


def _install_command(extra: str) -> str:
    """The project is not on PyPI, so the command names where this copy came from (PEP 610)."""
    try:
        record = importlib.metadata.distribution("rnnforecast").read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        record = None
    if record is None:
        return f'pip install ".[{extra}]" in the project\'s folder'
    origin = json.loads(record)
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if origin.get("dir_info", {}).get("editable"):
        from urllib.parse import urlparse
        from urllib.request import url2pathname

        return f'pip install -e "{url2pathname(urlparse(url).path)}[{extra}]"'
    return f'pip install "rnnforecast[{extra}] @ {url}"'
