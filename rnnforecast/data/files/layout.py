"""Where the table starts within a file, below titles and comments, and its column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from rnnforecast.data.cells.kinds import Kind, is_value, kind_of, names_a_total
from rnnforecast.data.cells.names import is_only_time_name, is_time_name, time_part
from rnnforecast.data.files.time_headers import (
    JUDGED_COLUMNS,
    Row,
    below_times,
    counts_up,
    filled_right,
    first_with_number,
    numbered_header,
    padded,
    scenario_header,
)
from rnnforecast.data.table import unique_names
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

HEAD_ROWS = 200
_YEAR = re.compile(r"(1[6-9]|20)\d\d")
_UNIT = re.compile(
    r"[(\[].*[)\]]|\W*|°.*|deg.{0,8}|[kmg]?(wh?|v|a|hz|pa|g|m|l|t)[23²³]?|hpa|mb|cm|[cfs]|"
    r"units?|pcs|count|eur|usd|gbp|utc|pp[mb]|.{1,4}/.{1,4}|[ymdhs]{2,4}[-/.:].*|"
    r"string|float|int(eger)?|double|.*= ?100|in .{1,12}|(thousand|million|billion)s?|percent",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_row: int  # where the data starts


def find_header(name: str, rows: list[Row], lines: Sequence[int], settings: ReadSettings) -> Header:
    """The column names, from the first rows of a file and the line on which each starts."""
    rows, given = [[cell.strip() for cell in row] for row in rows], settings.header_row
    filled = [i for i, row in enumerate(rows) if any(row) and not _is_comment(row)]
    if not filled:
        raise InputError(f"{name}: the file is empty.")
    if not settings.holds_series:
        top = max(filled, key=lambda i: sum(map(bool, rows[i])) * (not any(map(is_value, rows[i]))))
        return Header(unique_names(rows[top]), top + 1)
    if given:
        top = next((i for i in range(len(rows)) if lines[i] >= given), len(rows))
        filled = [top, *(i for i in filled if i > top)]
    if len(filled) == 1 and (given or not any(map(is_value, rows[filled[0]]))):
        raise InputError(f"{name}: there are no rows of data below the header.")
    paired = scenario_header(rows, filled, given)
    if paired := paired or (numbered_header(rows, filled) if given is None else None):
        names, used = paired
        start = first_with_number(rows, filled, max(used))
        _report_skipped(name, rows[:start], lines, used, given)
        return Header(unique_names(names), start)
    kinds = column_kinds([rows[i] for i in filled[len(filled) // 2 :]])
    candidates = filled[1:] if given else filled
    first = None if given is not None else below_times(rows, filled)
    if first is None:
        first = _first_data_row(rows, candidates, kinds)
    if first is None:
        first = candidates[0] if given is not None else _below_widest(rows, filled)
    used = _header_rows(rows, first, kinds) if given is None else filled[: min(given, 1)]
    # Rows between the header and the first clean one may be damaged data, which must be reported.
    between = (i for i in filled if used and used[-1] < i < first)
    damaged = (i for i in between if not any(map(names_a_total, rows[i][:2])))
    first = next((i for i in damaged if _holds_values(rows[i], kinds)), first)
    names = _merged_names([_uncommented(rows[i]) for i in used])
    body = [rows[i] for i in filled if i >= first]
    width = Counter(map(len, body)).most_common(1)[0][0]
    _check_header_fits(name, names, body, rows[:first])
    if len(names) == width - 1 and all(row[-1] for row in body):
        names.insert(0, "")  # R writes no name above its row labels
    _report_skipped(name, rows[:first], lines, used, given)
    return Header(unique_names(names + [""] * (width - len(names))), first)


def _is_comment(row: Row) -> bool:
    """A "#" in a cell of its own is the name of a column of row numbers."""
    return bool(row) and bool(re.match(r"#(\s|#|$)|//", row[0])) and row[0] != "#"


def _uncommented(row: Row) -> Row:
    if not _is_comment(row) and row[:1] != ["#"]:
        return row
    return [row[0].lstrip("#/ "), *row[1:]]


def column_kinds(rows: list[Row]) -> list[Kind]:
    """The usual kind of each of the first columns."""
    rows = [row for row in rows if any(map(is_value, row[:JUDGED_COLUMNS]))] or rows
    width = min(int(np.median([*map(len, rows[:30])] or 0) + 0.5), JUDGED_COLUMNS)
    kinds = []
    for cells in zip_longest(*(row[:width] for row in rows[:30]), fillvalue=""):
        votes = Counter(kind for kind in map(kind_of, cells) if kind is not Kind.BLANK)
        usual = max(votes, key=lambda kind: (votes[kind], kind is not Kind.TEXT), default=None)
        kinds.append(usual or Kind.BLANK)
    return kinds


def _is_data(row: Row, kinds: list[Kind]) -> bool:
    pairs = list(zip_longest(kinds, map(kind_of, row[: len(kinds)]), fillvalue=Kind.BLANK))
    if Kind.TIME in kinds:
        at = kinds.index(Kind.TIME)
        # Statistical offices list whole years above the quarters and months.
        if pairs[at][1] is Kind.NUMBER and _YEAR.fullmatch(row[at]):
            return _holds_values(row, kinds)
        return pairs[at][1] is Kind.TIME and not _has_labels(pairs)
    found = [cell for column, cell in pairs if column is Kind.NUMBER and cell is not Kind.BLANK]
    numbers = found.count(Kind.NUMBER)
    return 2 * numbers > len(found) and found[0] is Kind.NUMBER and not counts_up(row)


def _has_labels(pairs: list[tuple[Kind, Kind]]) -> bool:
    """Whether several numeric columns all hold text in this row."""
    found = [cell for column, cell in pairs if column is Kind.NUMBER]
    return len(found) > 1 and set(found) == {Kind.TEXT}


def _holds_values(row: Row, kinds: list[Kind]) -> bool:
    judged = (cell for cell, kind in zip(row, kinds, strict=False) if kind is Kind.NUMBER)
    later = (cell for cell in row[len(kinds) :] if not cell[:1].isalpha())  # a late start
    return any(map(is_value, chain(judged, later)))


def _first_data_row(rows: list[Row], filled: list[int], kinds: list[Kind]) -> int | None:
    """The first row that looks like the data, unless it is a detail above a header."""
    first = None
    for i in filled[: len(filled) // 2 + 2]:
        if _is_data(rows[i], kinds) or (first is not None and _repeats_header(rows, filled, i)):
            first = i if first is None else first
        elif first is not None and i - first < 25 and _is_header_of(rows[i], kinds):
            above = [j for j in filled if j < first]
            if not (above and _is_header_of(rows[above[-1]], kinds)) and i != filled[-1]:
                first = None
    return first


def _repeats_header(rows: list[Row], filled: list[int], index: int) -> bool:
    return any(rows[i] == rows[index] for i in filled if i < index)


def _is_header_of(row: Row, kinds: list[Kind]) -> bool:
    found = {cell for cell, kind in zip_longest(row, kinds) if kind in (Kind.NUMBER, Kind.TIME)}
    return bool(found) and all(cell and kind_of(cell) is Kind.TEXT for cell in found)


def _below_widest(rows: list[Row], filled: list[int]) -> int:
    """Where the data starts in a table of nothing but text."""
    header = max(filled[:-1] or filled, key=lambda i: sum(map(bool, rows[i])))
    return next((i for i in filled if i > header), header)


def _header_rows(rows: list[Row], first: int, kinds: list[Kind]) -> list[int]:
    """The rows above the data that name its columns, top first."""
    width = sum(kind is not Kind.BLANK for kind in kinds)
    above = [i for i in range(first - 1, -1, -1) if any(rows[i])][:6]
    wide = [i for i in above if _could_name(rows[i], width) and not _is_detail(rows[i])]
    wide = [i for i in wide if not _is_comment(rows[i]) or len(rows[i]) == len(rows[first])]
    if not wide:
        return []
    block = [wide[0]]  # from the bottom up, as far as the rows touch
    while block[-1] - 1 in wide:
        block.append(block[-1] - 1)
    named = [i for i in block if not _is_units(rows[i]) and not _holds_values(rows[i], kinds)]
    plain = [i for i in block if i == block[0] or is_only_time_name(rows[i][0])]
    timed = [i for i in block if _names_time(rows[i], kinds) and (i in named or i in plain)]
    full = [i for i in timed if len(rows[i]) > 2 and all(rows[i])]
    named = full[-1:] or timed or named or block  # loggers repeat the names as units
    used = [named[0]]
    while used[0] > 0 and _needs_more([rows[i] for i in used], kinds):
        if len(used) == 3 or not any(rows[used[0] - 1][1:]):
            break
        used.insert(0, used[0] - 1)
    below = used[-1] + 1
    if below < first and below in wide and _needs_more([rows[i] for i in used], kinds):
        used.append(below)
    return used


def _could_name(row: Row, width: int) -> bool:
    cells = sum(map(bool, row[:JUDGED_COLUMNS]))
    lone = len(row) > 1 and (is_time_name(row[0]) or not row[0])
    return cells >= min(width, max(2, width // 2)) or lone


def _is_detail(row: Row) -> bool:
    """Such as "Account: 12,Owner: Ann", "Owner:,Ann" or a comment in sentences."""
    cells = [*filter(None, _uncommented(row))]
    if not row[0] or (is_time_name(row[0]) and not re.search(r"\d", row[0])):
        return False
    if _is_comment(row) and all(len(cell.split()) > 2 for cell in cells):
        return True
    is_pair = [cell.endswith(":") for cell in cells] == [True, False]
    return is_pair or (len(cells) > 1 and all(": " in cell for cell in cells))


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row[:JUDGED_COLUMNS] if cell]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > len(cells)


def _names_time(row: Row, kinds: list[Kind]) -> bool:
    """Whether a row calls the date column a date, as no title or row of units does."""
    at = kinds.index(Kind.TIME) if Kind.TIME in kinds else 0
    described = any(kind_of(cell) is Kind.TIME for cell in row[:JUDGED_COLUMNS])
    named = at < len(row) and (is_time_name(row[at]) or time_part(row[at]) == "year")
    return named and not described and not _is_units(row[at:][:1])


def _needs_more(rows: list[Row], kinds: list[Kind]) -> bool:
    """Whether names are blank or repeated, and so depend on another header row."""
    merged = _merged_names(rows) + [""] * len(kinds)
    names = [n for n, kind in zip(merged[1:], kinds[1:], strict=False) if kind is Kind.NUMBER]
    return not all(names) or len(set(names)) < len(names)


def _merged_names(rows: list[Row]) -> list[str]:
    if len(rows) < 2:
        return list(rows[0]) if rows else []
    *groups, last = padded(rows)
    levels = [*map(filled_right, groups), last]  # a group's name is over the first of its columns
    telling = [level for level in levels if len(set(level[1:])) > 1] or levels[:1]
    corners = [level[0] for level in levels if level[0]]
    corner = next(filter(is_time_name, corners), corners[-1] if corners else "")
    return [corner, *(" ".join(level[i] for level in telling).strip() for i in range(1, len(last)))]


def _check_header_fits(name: str, names: list[str], body: list[Row], above: list[Row]) -> None:
    """Decimal commas in a comma-separated file must not pass for extra columns."""
    named = len(names) or (1 if any(map(any, above)) else 0)
    split = [row for row in body if len(row) > named and row[named]]
    digits = all(re.fullmatch(r"-?\d+,\d+", ",".join(row[named - 1 :][:2])) for row in split)
    if named and split and digits and (names or len(split[0]) == 2) and len(split) > len(body) // 4:
        raise InputError(
            f"{name}: rows such as {quoted(','.join(split[0]))} have more fields than the header. "
            "If that is a comma inside a number, quote it, or for a single column "
            "use --delimiter ';'. If there is no header, use --header-row 0."
        )


def _report_skipped(
    name: str, above: list[Row], lines: Sequence[int], used: list[int], given: int | None
) -> None:
    skipped = [i for i, row in enumerate(above) if any(row) and i not in used]
    if skipped:
        header = f"; the header is line {lines[used[-1]]} (--header-row)" if used else ""
        notify(
            "skipped-lines",
            f"{name}: skipped {counted(len(skipped), 'line')} above the data, "
            f"from line {lines[skipped[0]]}{header}.",
            f"The first is {quoted(' '.join(filter(None, above[skipped[0]])))}.",
        )
    if not used and given is None:
        notify(
            "no-header",
            f"{name}: no header, so the columns are column_1, column_2 and so on (--header-row).",
        )
