"""The role of each column, as an option names it or a model remembers it."""

from dataclasses import dataclass, fields, replace
from pathlib import PurePath

import pyarrow as pa

from rnnforecast.data.cells.numbers import looks_like_number
from rnnforecast.data.schema import Schema
from rnnforecast.data.table import Column, Table, file_numbers, folded
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.base import flag
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed, quoted

FILE_COLUMN = "file"
COUNT_COLUMN = "count"


@dataclass(frozen=True)
class Roles:
    """Column names by role. The fields are named after the options."""

    time: tuple[str, ...]
    id: tuple[str, ...]
    target: tuple[str, ...]
    label: tuple[str, ...]
    future: tuple[str, ...]
    past: tuple[str, ...]
    static: tuple[str, ...]
    exclude_when: tuple[str, ...]
    attribute: tuple[str, ...] = ()  # as typed; such a column may have another role too

    def free(self, table: Table) -> list[Column]:
        taken = {table.find(name) for role in fields(self) for name in getattr(self, role.name)}
        return [column for column in table.columns if column not in taken]

    def unused(self, table: Table) -> list[Column]:
        """The free columns that the user wrote, as opposed to the one that names each file."""
        return [c for c in self.free(table) if not (table.files and c.name == FILE_COLUMN)]


def stated_roles(table: Table, settings: ReadSettings, schema: Schema | None) -> Roles:
    """The roles that options or a model give. A model's spelling of a name is kept."""
    remembered: dict[str, tuple[str, ...]] = {}
    if schema:
        remembered = {"time": schema.time, "id": schema.ids, "target": schema.targets}
        remembered |= {"future": schema.future, "past": schema.past, "static": schema.static}
    roles: dict[str, tuple[str, ...]] = {}
    owners: dict[Column, str] = {}
    for role in (field.name for field in fields(Roles) if field.name != "attribute"):
        typed = getattr(settings, role)
        typed = (typed,) if isinstance(typed, str) else typed or ()
        if role in ("id", "time", "future") and typed == ("none",) and not table.find("none"):
            typed = ()
        if role == "label" and schema:
            roles[role] = (schema.label,) if schema.label else ()
            continue
        typed = [part for name in typed for part in _split(table, name)]
        usual = remembered.get(role, ())
        if not typed or list(map(folded, typed)) == list(map(folded, usual)):
            found = {name: table.column(name, f"the model's {flag(role)}") for name in usual}
        else:
            found = {column.name: column for column in (table.column(n, flag(role)) for n in typed)}
        for name, column in found.items():
            other = owners.setdefault(column, role)
            shared = {role, other} == {"id", "static"} or role == "exclude_when"
            if other != role and not shared:
                raise InputError(f"{quoted(name)} cannot be both {flag(other)} and {flag(role)}.")
        roles[role] = tuple(found)
    carried = {name: c for name in settings.attribute if _is_attribute(c := table.find(name))}
    if not settings.target:  # a model may have taken a changing threshold for a second target
        rest = tuple(name for name in roles["target"] if table.find(name) not in carried.values())
        roles["target"] = rest or roles["target"]
    return Roles(**roles, attribute=tuple(carried))


def _is_attribute(column: Column | None) -> bool:
    """With `--holidays DE`, a column DE of ever-changing numbers is a series and not a country."""
    return column is not None and not (
        len(column.name) <= 3
        and column.name.isupper()
        and column.variety > len(column.sample) / 4
        and all(map(looks_like_number, column.sample))
    )


def _split(table: Table, name: str) -> list[str]:
    """Several names in one option, as in --id store,item."""
    parts = name.split(",")
    return parts if not table.find(name) and all(map(table.find, parts)) else [name]


def with_implied_columns(table: Table, settings: ReadSettings, schema: Schema | None) -> Table:
    """Add the columns that a user or model may name though no header does."""
    if table.files or FILE_COLUMN in (*settings.id, *(schema.ids if schema else ())):
        files = table.files or (table.name,)
        labels = [file_stem(file) for file in files]
        if len(set(labels)) < len(labels):
            labels = [PurePath(file).as_posix() for file in files]
        if not table.find(FILE_COLUMN):
            column = Column.of_codes(FILE_COLUMN, file_numbers(table), pa.array(labels))
            table = replace(table, columns=(*table.columns, column))
    targets = (*settings.target, *(schema.targets if schema else ()))
    if settings.aggregate and COUNT_COLUMN in targets:
        return table.with_constant(COUNT_COLUMN, "1")
    return table


def file_stem(file: str) -> str:
    return PurePath(file).name.partition(".")[0]


def unused_columns(table: Table, roles: Roles, *, tell: bool) -> tuple[str, ...]:
    unused = tuple(c.name for c in roles.unused(table))
    if unused and tell:
        hint = "Add a column that is known ahead with --future, or one that is not with --past."
        if roles.label:
            hint = "Add a channel with --past, or an attribute of each sequence with --static."
        notify("unused-columns", f"Not used: {listed(unused, 10)}. {hint}")
    return unused
