"""A column of text as numbers, with a word about every cell that is not one."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells.numbers import (
    decimal_marks,
    is_missing,
    is_status,
    looks_like_number,
    parse_number,
    spelling_of,
    unit_size,
)
from rnnforecast.data.columns.sentinels import find_sentinel
from rnnforecast.data.columns.units import in_one_unit
from rnnforecast.data.limits import MAX_MAGNITUDE
from rnnforecast.data.table import Column, Table
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

_RARE = 0.1
_BLANK = pa.scalar("")
_TWO_WAYS = re.compile(r"[^.,]*[0-9]([.,])[0-9]{3}[^.,0-9]*")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}")  # goes with decimal commas
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0}


@dataclass(frozen=True)
class NumberReader:
    """Reads the columns of one table, which share a decimal mark unless they show otherwise."""

    table: Table
    settings: ReadSettings
    remembered_decimal: str | None = None
    units: dict[str, str] = field(default_factory=dict)  # as in `Schema`; reading adds to them

    def filled(self, column: Column) -> list[str]:
        """A sample of the cells that are not missing."""
        markers = self.settings.na_value
        cells = [cell for cell in column.sample if not is_missing(cell) and cell not in markers]
        if cells or not column.sample:
            return cells
        labels = column.distinct[1][:500].to_pylist()
        return [cell for cell in labels if not is_missing(cell) and cell not in markers]

    def is_numeric(self, column: Column) -> bool:
        """Whether a column is meant as numbers, even if damaged or empty."""
        if column.holds_numbers or column.holds_times:
            return column.holds_numbers
        cells = self.filled(column)[::3]
        units = {spelling_of(cell).unit for cell in cells if not cell[-1].isdigit()}
        units = {unit_size(unit)[0] for unit in units if not is_status(unit)}
        return 2 * sum(map(looks_like_number, cells)) >= len(cells) and len(units - {""}) <= 2

    def is_text(self, column: Column) -> bool:
        """Whether a column holds words, with hardly a sign of having been numbers."""
        if self.is_numeric(column):
            return False
        cells = self.filled(column)
        if sum(bool(re.match(r"\W{0,3}\d", cell)) for cell in cells) > _RARE * len(cells):
            return False
        # A sensor that mostly wrote "err" still shows its numbers among the different cells.
        markers = self.settings.na_value
        different = [cell for cell in column.distinct[1][:5000].to_pylist() if cell not in markers]
        return 4 * sum(map(looks_like_number, different)) <= len(different)

    def is_flag(self, column: Column) -> bool:
        cells = self.filled(column)
        return bool(cells) and all(cell.lower() in _TRUTH for cell in cells)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark of the table as a whole, if anything shows it."""
        cells = (cell for column in self.table.columns[:30] for cell in column.sample[::10])
        return self.settings.decimal or _shown_decimal(list(cells)) or self.remembered_decimal

    def quietly(self, column: Column) -> Floats:
        """The numbers, with NaN for anything else and no complaint."""
        decimal = self.settings.decimal or _shown_decimal(column.sample) or self.decimal or "."
        return self._parse(column, decimal)[0]

    def read(self, column: Column, *, is_measured: bool = True) -> Floats:
        """Only a measurement can hold a sentinel: a threshold may well be 999."""
        decimal = self._decimal_of(column)
        values, stray = self._parse(column, decimal)
        for marker in self.settings.na_value:
            number = _typed_number(marker, decimal)
            values = values if number is None else np.where(values == number, np.nan, values)
        infinite = (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)
        if stray is not None:
            values = in_one_unit(self.table, column, values, self.units)
        if stray is not None or infinite.any():
            values = np.where(infinite, np.nan, values)
            self._report_stray(column, infinite if stray is None else stray | infinite, values)
        kept = [_typed_number(value, decimal) for value in self.settings.keep_value]
        unsettled = values[~np.isin(values, np.array(kept, float))] if kept else values
        if is_measured and (sentinel := find_sentinel(unsettled)) is not None:
            rows = np.flatnonzero(values == sentinel)
            raise InputError(
                f"{self.table.where(column)}: {sentinel:g} appears {len(rows):,} times, first on "
                f"{self.table.line(rows[0])}, far from all other values. If it marks missing data, "
                f"use --na-value={sentinel:.15g}; if it is real, --keep-value={sentinel:.15g}."
            )
        return values

    def _decimal_of(self, column: Column) -> str:
        if self.settings.decimal or column.holds_numbers:
            return self.settings.decimal or "."
        if shown := _shown_decimal(column.sample):
            return shown
        if any(b"." in text or b"," in text for text in column.buffers()):
            labels = column.distinct[1]
            marked = labels.filter(pc.match_substring_regex(labels, "[.,]"))[:20_000].to_pylist()
            return _shown_decimal(marked) or self._settle(column, marked)
        return self.decimal or "."

    def _settle(self, column: Column, marked: list[str]) -> str:
        """Choose for a column in which every mark has three digits after it, as in 1.234."""
        doubtful = next(filter(None, map(_TWO_WAYS.fullmatch, marked)), None)
        if self.decimal or not doubtful:
            return self.decimal or "."
        cell, mark = doubtful[0], doubtful[1]
        hundreds = sum(bool(re.fullmatch(r"\D*\d{2,3}\D*", c)) for c in column.sample) >= 3
        dotted = (_DOTTED_DATE.match(c.cell(0)) for c in self.table.columns[:30])
        if mark == "." and not (hundreds or self.table.delimiter == ";" or any(dotted)):
            return "."
        if mark == "," and (hundreds or self.table.delimiter == ","):
            message = f"the comma in {quoted(cell)} marks thousands. If not, use --decimal ','."
            notify("thousands", f"{self.table.where(column)}: {message}")
            return "."
        codes, labels = column.distinct
        row = int(np.argmax(codes == labels.index(cell).as_py()))
        raise InputError(
            f"{self.table.where(column)}: {quoted(mark)} could mark decimals or thousands "
            f"({self.table.cite(column, row)}). Name the decimal mark: --decimal '.' or ','."
        )

    def _parse(self, column: Column, decimal: str) -> tuple[Floats, Bools | None]:
        """The values, and the rows that hold neither a number nor a missing marker."""
        if column.holds_numbers:
            return column.data.cast(pa.float64(), safe=False).to_numpy(), None
        if decimal == "." and (clean := _cast(column)) is not None:
            return clean, None
        codes, labels = column.distinct
        plain = pc.match_substring_regex(labels, rf"^-?[0-9]+([{decimal}][0-9]+)?$")
        values = np.full(len(labels), np.nan)
        digits = pc.replace_substring(labels.filter(plain), ",", ".")
        odd = ~plain.to_numpy(zero_copy_only=False)
        values[~odd] = digits.cast(pa.float64()).to_numpy()
        cells = labels.filter(pa.array(odd)).to_pylist()
        values[odd] = [self._parse_cell(cell, decimal) for cell in cells]
        stray = np.isinf(values)
        values[stray] = np.nan
        return values[codes], stray[codes]

    def _parse_cell(self, cell: str, decimal: str) -> float:
        """NaN for a missing marker, and infinity for stray text."""
        if is_missing(cell) or cell in self.settings.na_value:
            return np.nan
        value = parse_number(cell, decimal)
        return _TRUTH.get(cell.lower(), np.inf) if value is None else value

    def _report_stray(self, column: Column, stray: Bools, values: Floats) -> None:
        where, rows = self.table.where(column), np.flatnonzero(stray)
        if not len(rows):
            return
        examples = "; ".join(self.table.cite(column, row) for row in rows[:3])
        readable = int(np.count_nonzero(~np.isnan(values)))
        if len(rows) > max(_RARE * (readable + len(rows)), min(readable // 3, 2)):
            raise InputError(
                f"{where}: {len(rows):,} of {readable + len(rows):,} cells are not numbers "
                f"({examples}). Name missing markers with --na-value, the decimal mark with "
                "--decimal, or another column with --target."
            )
        cells, first = counted(len(rows), "unreadable cell"), self.table.line(rows[0])
        warn("stray-text", f"{where}: {cells} taken as missing, from {first}.", f"({examples})")


def _cast(column: Column) -> Floats | None:
    """The fast path: every cell is a plain number or blank."""
    if not pa.types.is_string(column.data.type):
        return None
    blank = pc.equal(column.data, _BLANK)
    cells = pc.if_else(blank, None, column.data) if pc.any(blank).as_py() else column.data
    try:
        cells[:100].cast(pa.float64())  # Arrow goes through every cell before it gives up.
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _shown_decimal(cells: list[str]) -> str | None:
    """The mark that most of the cells which can be read only one way use."""
    votes = [decimal_marks(cell) for cell in cells if "." in cell or "," in cell]
    points, commas = votes.count("."), votes.count(",")
    return None if points == commas == 0 else "." if points >= commas else ","


def _typed_number(text: str, decimal: str) -> float | None:
    """A number given in an option, with either decimal mark."""
    marks = decimal_marks(text)
    return parse_number(text, decimal if decimal in marks else marks) if marks else None
