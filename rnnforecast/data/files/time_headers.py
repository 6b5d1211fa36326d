"""Find the header of a table that has a column for each time."""

import re
from itertools import pairwise, permutations

import numpy as np

from rnnforecast.data.cells.kinds import Kind, is_time_label, is_value, kind_of
from rnnforecast.data.cells.names import is_only_time_name, time_part
from rnnforecast.data.cells.scenarios import ACTUAL, PLAN, is_scenario, qualification

JUDGED_COLUMNS = 16

Row = list[str]


def _is_times(row: Row) -> bool:
    """Whether a row is the header of a table that has a column for each time."""
    found = [*map(is_time_label, [*filter(None, row)][-JUDGED_COLUMNS:])]
    return sum(found) >= max(3, 0.6 * len(found)) or (len(row) > 3 and counts_up(row))


def below_times(rows: list[Row], filled: list[int]) -> int | None:
    timed = [i for i in filled[:30] if _is_times(rows[i])]
    is_header = len(timed) == 1 and timed[0] < filled[-1]
    return first_with_number(rows, filled, timed[0]) if is_header else None


def first_with_number(rows: list[Row], filled: list[int], header: int) -> int:
    """The first row with a number, however late its series starts, or else the very next row."""
    below = [i for i in filled if i > header] or [header]
    numeric = (i for i in below[:30] if Kind.NUMBER in map(kind_of, rows[i][1:]))
    return next(numeric, below[0])


def scenario_header(
    rows: list[Row], filled: list[int], given: int | None
) -> tuple[list[str], list[int]] | None:
    """The names, and their rows, where a row of Actual and Budget lies beside a row of times.

    Any label but Actual goes before the time, so that the name is no time any more.
    """
    for at, row in enumerate(rows[: filled[0] + 30 if given != 0 else 0]):
        is_lettered = re.fullmatch(r"(A ){2,}([BEFP] )+", "".join(f"{c} " for c in row[1:] if c))
        marks = [{"A": "AC", "": ""}.get(cell, "FC") for cell in row] if is_lettered else row
        words = [cell for cell in marks[1:100] if cell]
        if 3 * sum(map(is_scenario, words)) < max(len(words), 1) or any(map(is_value, words)):
            continue
        for near in (i for i in (at + 1, at - 1, at + 2) if i in filled and _is_times(rows[i])):
            labels, times = padded([row[:1] + marks[1:], rows[near]])
            times = [
                t if label else own
                for own, t, label in zip(times, filled_right(times), labels, strict=True)
            ]
            names = [times[0] or labels[0], *_scenario_names(times[1:], filled_right(labels)[1:])]
            if any(map(is_value, names)):  # or else the label is the title of the whole sheet
                return names, sorted((at, near))
    return None


def numbered_header(rows: list[Row], filled: list[int]) -> tuple[list[str], list[int]] | None:
    """The names, and their rows, where a row of years lies beside one of month numbers.

    They may also number quarters, or weeks if the row says so.
    """
    for pair in pairwise(filled[:12]):
        for years, parts in permutations(padded([rows[i] for i in pair])):
            spelled = [f"{y} {part}" for y, part in zip(filled_right(years), parts, strict=True)]
            found = [re.fullmatch(r"((?:19|20)\d\d) (\d\d?)", cell) for cell in spelled]
            counts = [int(match[2]) for match in found if match]
            distinct = len({match[1] for match in found if match})
            if len(counts) < max(4, len(found) / 2, 2 * distinct) or found[0]:
                continue
            is_weekly = "week" in map(time_part, parts[:4])
            mark, top = ("W", 53) if is_weekly else ("M", 12) if max(counts) > 4 else ("Q", 4)
            if all(b == a % top + 1 or (a, b) == (52, 1) for a, b in pairwise(counts)):
                labels = ["" if is_only_time_name(part) else part for part in parts]
                names = [
                    f"{match[1]}{mark}{int(match[2]):0{len(str(top))}}" if match else label
                    for match, label in zip(found, labels, strict=True)
                ]
                return names, [*pair]
    return None


def _scenario_names(times: Row, labels: Row) -> Row:
    has_actuals, pairs = any(map(ACTUAL.search, labels)), list(zip(times, labels, strict=True))
    ranks = {
        (time, label): qualification(label)
        for time, label in pairs
        if not PLAN.search(label) and (ACTUAL.search(label) or not has_actuals)
    }
    least = {time: ranks[time, label] for time, label in sorted(ranks, key=lambda p: -ranks[p])}
    history = {pair for pair, rank in ranks.items() if rank == least[pair[0]]}
    return [t if (t, label) in history or not t else f"{label} {t}".strip() for t, label in pairs]


def counts_up(row: Row) -> bool:
    """Whether a row is a header of years or step numbers, such as: country, 2001, 2002, 2003."""
    numbers = [int(cell) for cell in row[:JUDGED_COLUMNS] if re.fullmatch("[0-9]{1,8}", cell)]
    if len(numbers) < (2 if is_only_time_name(row[0]) else 3) or kind_of(row[0]) is Kind.NUMBER:
        return False
    gaps = set(np.diff(numbers).tolist())
    years = min(numbers) >= 1800 and max(numbers) <= 2100 and len(gaps) <= 2 and 0 not in gaps
    return years or (gaps == {1} and len(numbers) >= 8)


def padded(rows: list[Row]) -> list[Row]:
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def filled_right(row: Row) -> Row:
    """Merged cells show their text only in the first of their columns."""
    cells = list(row)
    for i in range(2, len(cells)):
        cells[i] = cells[i] or cells[i - 1]
    return cells
