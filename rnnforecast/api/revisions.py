"""What changed between two forecasts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from rnnforecast.api.frames import Rows, as_given
from rnnforecast.data import Source
from rnnforecast.data.forecasts import read_forecast
from rnnforecast.evaluation.revisions import Revision, compare_forecasts, series_name
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.output.tables import significant
from rnnforecast.settings.reading import ReadSettings

_DIGITS = 10  # fewer than the noise of a difference of sums


@dataclass(frozen=True, repr=False, eq=False)
class Changes:
    """`summary` is what `--json` prints, and `table` what `--output` writes."""

    revision: Revision
    new: Source

    @cached_property
    def summary(self) -> dict[str, Any]:
        revision = self.revision
        return {
            "schema_version": SCHEMA_VERSION,
            "first_time": revision.times[0],
            "last_time": revision.times[-1],
            "times": len(revision.times),
            "totals": self._entries(revision.totals),
            "by_series": self._entries(revision.changed),
            "added": self._entries(revision.added),
            "removed": self._entries(revision.removed),
        }

    @cached_property
    def table(self) -> Rows:
        revision = self.revision
        parts = {"total": revision.totals, "both": revision.changed}
        parts |= {"added": revision.added, "removed": revision.removed}
        rows = pd.concat(_rounded(x).assign(status=name) for name, x in parts.items() if len(x))
        names = [f"input_{name}" if name in rows else name for name in revision.ids]
        keys = rows.index.to_frame(index=False).set_axis([*names, "target"], axis=1)
        keys = keys if revision.has_targets else keys.iloc[:, :-1]
        rows = pd.concat([keys, rows.reset_index(drop=True)], axis=1)
        return as_given(rows, self.new, revision.ids)

    def _entries(self, sums: pd.DataFrame) -> list[dict[str, Any]]:
        rows = _rounded(sums).astype(object).where(sums.notna(), None).to_dict("records")
        keys: list[Any] = sums.index.tolist()
        return [
            {"series": series_name(key), "ids": dict(zip(self.revision.ids, key[:-1], strict=True))}
            | {"target": key[-1] or None}
            | {str(name): value for name, value in row.items()}
            for key, row in zip(keys, rows, strict=True)
        ]

    def __repr__(self) -> str:
        changed, added, removed = self.revision.changed, self.revision.added, self.revision.removed
        return f"<Changes: {len(changed):,} series, {len(added):,} added, {len(removed):,} removed>"


def compare(old: Source, new: Source) -> Changes:
    """Set two forecast tables, or their files, side by side over the times that they share."""
    before, after = (read_forecast(source, ReadSettings(), None) for source in (old, new))
    return Changes(compare_forecasts(before, after), new)


def _rounded(sums: pd.DataFrame) -> pd.DataFrame:
    figures = sums.columns.drop("times")
    return sums.assign(
        **{name: significant(sums[name].to_numpy(float), _DIGITS) for name in figures}
    )
