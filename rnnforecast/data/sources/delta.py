"""The files that a Delta Lake table holds now. Its folder keeps removed ones until a VACUUM.

Follows "Action Reconciliation" in the Delta transaction log protocol.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from rnnforecast.errors import InputError

LOG = "_delta_log"
_COMMIT = re.compile(r"(\d+)\.json")
_CHECKPOINT = re.compile(r"(\d+)\.checkpoint(?:\.\d{10}\.(\d{10})|\.[\w-]{36})?\.(?:parquet|json)")
_EXPORT = "Export the table as Parquet."


def live_files(name: str, log: Sequence[str], read: Callable[[str], bytes]) -> list[str]:
    """Paths from the table's folder, given the paths of the files in its log."""
    added: dict[str, dict[str, Any]] = {}
    settings: dict[str, str] = {}
    try:
        for file in _replay_order(name, log):
            actions = list(_actions(file, read))
            # A commit that adds a deletion vector removes and adds one path, in either order.
            for removed in (action["remove"] for action in actions if action.get("remove")):
                added.pop(unquote(removed["path"]), None)
            for action in actions:
                if action.get("add"):
                    added[unquote(action["add"]["path"])] = action["add"]
                if action.get("metaData"):
                    settings = dict(action["metaData"].get("configuration") or {})
    except (ValueError, KeyError, TypeError, AttributeError, OSError) as error:
        raise InputError(f"{name}: its Delta log is damaged ({error}). Get a fresh copy.") from None
    if settings.get("delta.columnMapping.mode", "none") != "none":
        raise InputError(f"{name}: Delta's column mapping is not supported. {_EXPORT}")
    for path, add in added.items():
        if add.get("deletionVector"):
            raise InputError(
                f"{name}: rows of {path} are deleted by a Delta deletion vector, which is not "
                f"supported. Run REORG TABLE ... APPLY (PURGE) on it. Or: {_EXPORT}"
            )
        if any(f"{key}=" not in unquote(path) for key in dict(add.get("partitionValues") or {})):
            raise InputError(f"{name}: its folders are not named for its partitions. {_EXPORT}")
    if not added:
        raise InputError(f"{name}: this Delta table has no rows.")
    return [*added]


def _replay_order(name: str, log: Sequence[str]) -> list[str]:
    """The last complete checkpoint, then each commit after it."""
    commits: dict[int, str] = {}
    checkpoints: dict[tuple[int, int], list[str]] = {}  # by version and number of parts
    for file in log:
        if match := _COMMIT.fullmatch(PurePath(file).name):
            commits[int(match[1])] = file
        elif match := _CHECKPOINT.fullmatch(PurePath(file).name):
            checkpoints.setdefault((int(match[1]), int(match[2] or 1)), []).append(file)
    complete = [key for key, files in checkpoints.items() if len(files) >= key[1]]
    start = max(complete, default=(-1, 0))
    versions = range(start[0] + 1, max(commits, default=-1) + 1)
    if gap := next((str(version) for version in versions if version not in commits), None):
        raise InputError(f"{name}: its Delta log lacks version {gap}. Get a whole copy.")
    return [*checkpoints.get(start, []), *(commits[version] for version in versions)]


def _actions(file: str, read: Callable[[str], bytes]) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet as pq

    if file.endswith(".json"):
        actions = [json.loads(line) for line in read(file).splitlines() if line.strip()]
    else:
        with pq.ParquetFile(pa.BufferReader(read(file))) as checkpoint:
            wanted = ["add.path", "add.partitionValues", "add.deletionVector", "sidecar"]
            actions = checkpoint.read([*wanted, "metaData.configuration"]).to_pylist()
    for action in actions:
        if action.get("sidecar"):
            sidecar = PurePath(file).parent / "_sidecars" / PurePath(action["sidecar"]["path"]).name
            yield from _actions(sidecar.as_posix(), read)
        yield action
