from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from rnnforecast.cluster.folders import PartsFolder, workspace
from rnnforecast.cluster.shuffle import SLOTS, Shuffled, shuffle
from rnnforecast.data import parts
from rnnforecast.data.table import Column, Table
from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.notices import no_progress
from rnnforecast.settings.reading import ReadSettings


@pytest.mark.parametrize("seed", range(20))
def test_partitions_hold_every_row_once_and_a_sample_stays_in_bounds(seed):
    random = np.random.default_rng(seed)
    counts = np.zeros(SLOTS, int)
    filled = [*random.integers(SLOTS, size=random.integers(1, 50)), *(0, SLOTS - 1)[: seed % 3]]
    counts[filled] = random.integers(1, 1000, len(filled))
    shuffled, rows = Shuffled("", (), (), np.r_[0, counts.cumsum()]), int(random.integers(1, 3000))
    partitions = shuffled.partitions(rows)
    sizes = [counts[slots.start : slots.stop].sum() for slots in partitions]
    assert [slots.start for slots in partitions] == [0, *(slots.stop for slots in partitions[:-1])]
    assert sum(sizes) == counts.sum() and 0 < min(sizes) <= max(sizes) <= rows + counts.max()
    assert 0 < counts[: shuffled.sample(rows).stop].sum() <= max(rows, counts[min(filled)])


def test_the_first_slots_are_a_fair_sample_of_ordered_ids():
    ids = np.arange(20_000)
    columns = [
        Column.of_text(name, list(map(str, part)))
        for name, part in zip("ab", divmod(ids, 100), strict=True)
    ]
    drawn = ids[
        parts.series_hashes(Table("", tuple(columns), ids), ["a", "b"]) % SLOTS < SLOTS / 10
    ]
    for tenth in (drawn // 2000, drawn % 10):
        assert np.abs(np.bincount(tenth) - 200).max() < 4 * np.sqrt(200)


def test_the_drafts_of_a_killed_run_are_cleared_and_those_of_a_live_one_are_not():
    with workspace(Path()) as live:
        abandoned = live.with_name(f"{live.name}0")
        abandoned.mkdir()
        with workspace(Path()):
            assert live.exists() and not abandoned.exists()
    assert not any(Path().iterdir())


class InProcess:
    __call__ = staticmethod(map)

    def as_completed(self, function, items):
        return enumerate(map(function, items))


def test_a_task_that_outlives_its_run_leaves_no_rows_behind(stores, monkeypatch):
    stores(["a", "b"]).to_csv(file := Path("data.csv"), index=False)
    run, hashes = ExitStack(), parts.series_hashes
    options = {"folder": run.enter_context(workspace(Path())), "rows": 100, "progress": no_progress}

    def end_the_run_first(*arguments):
        run.close()
        return hashes(*arguments)

    monkeypatch.setattr(parts, "series_hashes", end_the_run_first)
    with pytest.raises(RnnForecastError, match="Cannot write"):
        shuffle(InProcess(), "data", [file], ReadSettings(), None, **options)
    assert list(Path().iterdir()) == [file]


def test_parts_that_another_program_wrote_are_not_replaced():
    Path("out").mkdir()
    for name in ("_SUCCESS", "part-00000.parquet"):
        Path("out", name).touch()
    with pytest.raises(InputError, match="did not write"):
        PartsFolder.named("out").check()
