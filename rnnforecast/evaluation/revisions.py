"""What changed between two forecasts, over the times that they share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnforecast.data.forecasts import StoredForecast
from rnnforecast.data.table import folded
from rnnforecast.errors import InputError
from rnnforecast.settings.totals import ALL
from rnnforecast.wording import listed

_SAME_SPACING = 1.5  # months differ in length, but not by this factor


@dataclass(frozen=True, kw_only=True)
class Revision:
    """Each frame is indexed by a series' ids and then its target, the largest change first."""

    ids: tuple[str, ...]
    has_targets: bool
    times: list[str]  # that both forecasts have
    totals: pd.DataFrame  # old, new, change, relative_change, times
    changed: pd.DataFrame
    added: pd.DataFrame  # the same columns, over the shared times
    removed: pd.DataFrame


def compare_forecasts(old: StoredForecast, new: StoredForecast) -> Revision:
    files = f"{old.table.name} and {new.table.name}"
    ids = _shared_ids(old, new)
    if old.kind != new.kind:
        raise InputError(
            f"{old.table.name} holds {old.kind}, and {new.table.name} {new.kind}. "
            "Make both with the same options for totals."
        )
    has_targets = any(len(each.target.distinct[1]) > 1 for each in (old, new) if each.target)
    if has_targets and not (old.target and new.target):
        raise InputError(f"Only one of {files} names its targets. Write the other with --details.")
    before, after = (_rows(each, ids, has_targets=has_targets) for each in (old, new))
    _check_spacing(before, after, files)
    keys, when = [*range(len(ids) + 1)], ["time", "until"]
    both = before.merge(after, on=[*keys, *when], suffixes=("_old", "_new"))
    if both.empty:
        raise InputError(_nothing_in_common(old, before, new, after, keys))
    shared = both[[*when, "label_new"]].drop_duplicates(when).sort_values(when)
    sums = both.groupby(keys).agg(
        old=("value_old", "sum"), new=("value_new", "sum"), times=("time", "size")
    )
    sums.index = _index(sums.index.to_frame(), keys)
    is_total = _is_total(sums.index)
    totals = sums[is_total]
    if totals.empty and ids and len(sums) > 1:
        totals = sums.groupby(level=-1).agg({"old": "sum", "new": "sum", "times": "max"})
        totals.index = pd.MultiIndex.from_tuples([(*[ALL] * len(ids), t) for t in totals.index])

    def only_in(rows: pd.DataFrame, other: pd.DataFrame, column: str) -> pd.DataFrame:
        names = _index(rows, keys)
        rows = rows[~names.isin(_index(other, keys)) & ~_is_total(names)]
        is_shared = _index(rows, when).isin(_index(shared, when))
        own = pd.DataFrame({column: rows["value"] * is_shared, "times": is_shared})
        own = own.groupby([rows[key] for key in keys]).sum()
        own.index = _index(own.index.to_frame(), keys)
        return _with_changes(own.reindex(columns=sums.columns))

    return Revision(
        ids=tuple(ids),
        has_targets=has_targets,
        times=shared["label_new"].tolist(),
        totals=_with_changes(totals),
        changed=_with_changes(sums[~is_total]),
        added=only_in(after, before, "new"),
        removed=only_in(before, after, "old"),
    )


def _shared_ids(old: StoredForecast, new: StoredForecast) -> list[str]:
    names = [list(each.id_cells) for each in (old, new)]
    if sorted(map(folded, names[0])) != sorted(map(folded, names[1])):
        raise InputError(
            f"{old.table.name} has the id columns {listed(names[0]) or 'none'}, and "
            f"{new.table.name} has {listed(names[1]) or 'none'}, so they have no series in common. "
            "Compare two forecasts of the same data, or give the columns the same names."
        )
    return names[1]


def _rows(stored: StoredForecast, ids: list[str], *, has_targets: bool) -> pd.DataFrame:
    """Columns 0, 1... hold the ids and then the target."""
    cells = {folded(name): values for name, values in stored.id_cells.items()}
    keys = [*(cells[folded(name)] for name in ids), stored.target_cells if has_targets else ""]
    assert stored.time
    times, labels = stored.instants(stored.time)
    rows = pd.DataFrame(dict(enumerate(keys)) | {"time": times, "label": labels})
    rows["until"] = stored.instants(stored.other_end)[0] if stored.other_end else 0
    rows["value"] = stored.numbers(stored.point, np.arange(len(rows)))
    rows = rows.drop_duplicates()
    for row in rows.index[rows.duplicated([*range(len(keys)), "time", "until"])]:
        raise InputError(
            f"{stored.table.name}: {stored.table.line(row)} gives a second forecast for its series "
            f"at {labels[row]}. Compare one forecast with one other, each in its own file."
        )
    return rows


def _check_spacing(before: pd.DataFrame, after: pd.DataFrame, files: str) -> None:
    """A month's forecast is dated on some day, whose own forecast it must not be set against."""
    gaps = [np.diff(np.unique(rows["time"])) for rows in (before, after)]
    if all(len(gap) > 1 for gap in gaps):
        least, most = sorted(gap.min() for gap in gaps)
        if most > _SAME_SPACING * least:
            raise InputError(
                f"{files} have different frequencies. Make both with the same --freq or "
                "--total-per."
            )


def _nothing_in_common(
    old: StoredForecast,
    before: pd.DataFrame,
    new: StoredForecast,
    after: pd.DataFrame,
    keys: list[int],
) -> str:
    lead = f"{old.table.name} and {new.table.name} have nothing in common"
    if not _index(before, keys).isin(_index(after, keys)).any():
        first, second = (series_name(tuple(rows[keys].iloc[0])) for rows in (before, after))
        return (
            f'{lead}: their series differ, such as "{first}" and "{second}". '
            "Compare two forecasts of the same series."
        )
    labels = (rows.sort_values("time")["label"] for rows in (before, after))
    first, second = (f"{each.iloc[0]} to {each.iloc[-1]}" for each in labels)
    return (
        f"{lead}: one is for {first}, and the other for {second}. Make the older one with a longer "
        "--horizon, or check it against what happened with `score`."
    )


def series_name(key: tuple[str, ...]) -> str:
    return " / ".join(filter(None, key)) or "forecast"


def _index(rows: pd.DataFrame, columns: list[int] | list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([rows[column].to_numpy() for column in columns])


def _is_total(names: pd.Index) -> np.ndarray:
    return np.array([ALL in name for name in names], bool)


def _with_changes(sums: pd.DataFrame) -> pd.DataFrame:
    change = sums["new"].fillna(0) - sums["old"].fillna(0)
    relative = (sums["new"] - sums["old"]) / sums["old"].abs().where(sums["old"] != 0)
    sums = sums.assign(change=change, relative_change=relative)
    sums = sums[["old", "new", "change", "relative_change", "times"]]
    return sums.iloc[np.argsort(-change.abs().to_numpy(), kind="stable")]
