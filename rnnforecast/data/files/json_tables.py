"""The table in a JSON or JSON Lines file: records, columns, rows or series, however wrapped."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.data.cells.dates import looks_like_date
from rnnforecast.data.files.frames import typed_cells
from rnnforecast.data.table import Column, Table, check_width, folded, unique_names
from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import notify
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed, quoted

Columns = dict[str, Sequence[Any]]  # all of one length

_NAMED_JSON = re.compile(r"\.(json|jsonl|ndjson)(\.(gz|bz2|xz))?$", re.I)
_OPENING = re.compile(r'\s*(\{\s*"|\[\s*[\[{])')  # not the [Header] of some instruments' text
_SPACE = re.compile(r"\s*")
_MOST_BLANKS = 10_000_000  # records with keys of their own would need rows x rows cells


def is_json(name: str, head: bytes) -> bool:
    text = head.decode(json.detect_encoding(head), "ignore")
    return bool(_NAMED_JSON.search(name) or _OPENING.match(text))


def read_json(name: str, data: bytes, settings: ReadSettings) -> Table:
    try:
        documents = list(_documents(data.decode(settings.encoding or json.detect_encoding(data))))
        document = documents[0] if len(documents) == 1 else documents
        if isinstance(document, dict) and _is_prometheus(document):
            found = _prometheus(name, document)
        else:
            found = _Finder(name).chosen(document, settings.sheet)
        check_width(name, len(found))
        cells = zip(unique_names(found), found.values(), strict=True)
        columns = tuple(Column(title, typed_cells(values)) for title, values in cells)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, character {error.colno}: not valid JSON "
            f"({error.msg.removesuffix(' at')}). If it was cut off, get a fresh copy."
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{name}: cannot be read as JSON ({error}). Save it again.") from None
    return Table(name, columns, np.arange(1, _length(found) + 1))


def _documents(text: str) -> Iterator[Any]:
    """One value, or several in a row, as JSON Lines and jq give them."""
    decoder, end = json.JSONDecoder(), int(text.startswith("\ufeff"))
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        document, end = decoder.raw_decode(text, start)
        yield document


def _is_prometheus(document: dict[str, Any]) -> bool:
    data = document.get("data", document)
    return "errorType" in document or (isinstance(data, dict) and "resultType" in data)


def _prometheus(name: str, response: dict[str, Any]) -> Columns:
    """A column for each label, then the time and the value."""
    if "errorType" in response:
        raise InputError(f"{name}: Prometheus refused the query: {response.get('error')}")
    data = response.get("data", response)
    if data["resultType"] != "matrix":
        raise InputError(f"{name}: an instant query has no history. Save /api/v1/query_range.")
    series = [each for each in data["result"] if "values" in each]  # a native histogram has none
    if not series:
        raise InputError(f"{name}: the query matched no series.")
    labels = dict.fromkeys(label for each in series for label in each["metric"])
    found: Columns = {
        f"label_{label}" if label in ("time", "value") else label: [
            each["metric"].get(label, "") for each in series for _ in each["values"]
        ]
        for label in labels
    }
    seconds, values = np.array([pair for each in series for pair in each["values"]], object).T
    times = pd.to_datetime(np.rint(seconds.astype(float) * 1000).astype(int), unit="ms", utc=True)
    numbers = values.astype(float)
    return found | {"time": times, "value": np.where(np.isinf(numbers), np.nan, numbers)}


class _Finder:
    """Looks for tables in a parsed document. Each is known by the keys that lead to it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def chosen(self, document: Any, key: str | None) -> Columns:
        tables = {path: found for path, found in self.tables(document).items() if _length(found)}
        if not tables:
            raise InputError(f"{self.name}: it holds no list of records or columns of values.")
        if key is not None:
            for path, found in tables.items():
                if folded(key) in (folded(path), folded(path.rpartition(".")[2])):
                    return found
            raise InputError(
                f"{self.name}: no table under {quoted(key)}.{suggestion(key, tables)} "
                f"There are {listed([*tables], 30)}."
            )
        path = max(tables, key=lambda path: _size(tables[path]))
        rivals = (p for p, t in tables.items() if len(t) > 1 or 2 * _size(t) > _size(tables[path]))
        if others := [other for other in rivals if path and other != path]:
            notify(
                "sheet",
                f"{self.name}: reading {quoted(path)}, and not {listed(others)}. "
                "Choose with --sheet.",
            )
        return tables[path]

    def tables(self, node: Any) -> dict[str, Columns]:
        if isinstance(node, list):
            return {"": self.from_list(node)}
        if not isinstance(node, dict) or not node:
            return {}
        if (found := self.from_object(node)) is not None:
            return {"": found}
        inner = {key: self.tables(value) for key, value in node.items()}
        tables = {
            f"{key}.{path}" if path else key: found
            for key, each in inner.items()
            for path, found in each.items()
        }
        by_key = {key: each[""] for key, each in inner.items() if _length(each.get("", {}))}
        shapes = {frozenset(found) for found in by_key.values()}
        # A series under each key.
        if len(by_key) > 1 and len(shapes) == 1 and len(shapes.pop()) > 1:
            tables[""] = self.stacked([_with({"key": k}, found) for k, found in by_key.items()])
        return tables

    def from_object(self, node: dict[str, Any]) -> Columns | None:
        """An object that is a table itself, as pandas writes each of its orientations."""
        names: Any = node.get("columns")
        rows: Any = node.get("data", node.get("values"))
        if _all(names, str) and _all(rows, list):
            index = node.get("index", [])
            return _index(index if len(index) == len(rows) else []) | _rows([names, *rows], True)
        if _are_row_keys([*node]) and not any(isinstance(cell, list) for cell in node.values()):
            return _index([*node]) | self.from_list([*node.values()])
        if _all([*node.values()], dict) and all(_are_row_keys([*v]) for v in node.values()):
            keys = [*dict.fromkeys(key for column in node.values() for key in column)]
            if not any(isinstance(c, dict | list) for v in node.values() for c in v.values()):
                return _index(keys) | {n: [*map(column.get, keys)] for n, column in node.items()}
        lists = {key: value for key, value in node.items() if isinstance(value, list)}
        longest = max(map(len, lists.values()), default=0)
        for key, cells in lists.items():
            if longest / 2 < len(cells) and _are_times(cells):
                for other in (k for k, v in lists.items() if longest / 2 < len(v) != len(cells)):
                    raise ValueError(f"{quoted(key)} and {quoted(other)} differ in length")
        columns: Columns = {k: v for k, v in lists.items() if len(v) == longest and _are_cells(v)}
        return columns if len(columns) > 1 else None

    def from_list(self, items: list[Any]) -> Columns:
        items = items if _are_cells(items) else [item for item in items if item is not None]
        if _are_cells(items):
            return {"value": items}
        if _all(items, list) and all(map(_are_cells, items)):
            if len(items[0]) > len(items) and _are_unix_times(items[0]):  # a list for each column
                items = [*map(list, zip(*items, strict=True))]
            return _rows(items, _all(items[0], str) and not any(map(_is_datum, items[0])))
        if not _all(items, dict):  # such as [details, records], or pages of records
            found = [self.largest(item) for item in items]
            names = max(found, key=_size).keys()
            return self.stacked([each for each in found if each.keys() & names])
        # Records, unless they hold more rows than they are: then each is a series with its labels.
        nested = [self.largest(item) for item in items[:100]]
        is_measured = any(type(cell) in (int, float) for cell in _flat(items[0]).values())
        if sum(_length(each) for each in nested if len(each) > 1) >= 2 * len(nested) + is_measured:
            return self.stacked([_with(_flat(item), self.largest(item)) for item in items])
        records = [_flat(item) for item in items]
        return {name: [r.get(name) for r in records] for name in self.names(records, len(records))}

    def largest(self, node: Any) -> Columns:
        return max(self.tables(node).values(), key=_size, default={})

    def stacked(self, parts: Sequence[Columns]) -> Columns:
        parts = [part for part in parts if _length(part)]
        return {
            name: [cell for part in parts for cell in part.get(name) or [None] * _length(part)]
            for name in self.names(parts, sum(map(_length, parts)))
        }

    def names(self, parts: Sequence[dict[str, Any]], rows: int) -> list[str]:
        names = [*dict.fromkeys(name for part in parts for name in part)]
        if (len(names) - max(map(len, parts), default=0)) * rows > _MOST_BLANKS:
            raise InputError(
                f"{self.name}: its records have {len(names):,} different keys. "
                "Save it with the same keys in every record."
            )
        return names


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The cells of a record. Those of an object inside it get dotted names, such as tags.host."""
    cells: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and not _are_row_keys([*value]):
            cells |= _flat(value, f"{prefix}{key}.")
        elif not isinstance(value, dict | list):
            cells[prefix + key] = value
    return cells


def _with(labels: dict[str, Any], found: Columns) -> Columns:
    renamed = {f"outer.{key}" if key in found else key: cell for key, cell in labels.items()}
    return {key: [cell] * _length(found) for key, cell in renamed.items()} | found


def _rows(rows: list[list[Any]], has_header: bool) -> Columns:
    if any(len(row) > len(rows[0]) if has_header else len(row) != len(rows[0]) for row in rows):
        raise ValueError("its rows differ in length")
    columns = [*zip_longest(*rows[has_header:])]
    names = rows[0] if has_header else ["time" * _are_unix_times(cells) for cells in columns]
    return dict(zip(unique_names(names), columns, strict=False))


def _are_times(cells: Sequence[Any]) -> bool:
    return (isinstance(cells[0], str) and looks_like_date(cells[0])) or _are_unix_times(cells)


def _are_unix_times(cells: Sequence[Any]) -> bool:
    """Large numbers that rise in mostly equal steps, which a counter does not."""
    if not all(isinstance(cell, int | float) and cell > 1e8 for cell in cells):
        return False
    steps = np.diff(np.array(cells, float))
    return bool(len(steps) and (steps > 0).all() and (steps == np.median(steps)).mean() > 0.5)


def _index(keys: list[Any]) -> Columns:
    """The keys of the rows as a time column, unless they only count the rows."""
    return {"time": keys} if any(looks_like_date(str(k)) or len(str(k)) > 8 for k in keys) else {}


def _are_row_keys(keys: list[str]) -> bool:
    return bool(keys) and all(key.isdecimal() or looks_like_date(key) for key in keys[:20])


def _is_datum(text: str) -> bool:
    return looks_like_date(text) or bool(re.fullmatch(r"[-+\d.,eE]*\d", text))


def _are_cells(items: list[Any]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)


def _all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _length(found: Columns) -> int:
    return len(next(iter(found.values()), ()))


def _size(found: Columns) -> int:
    return _length(found) * len(found)
