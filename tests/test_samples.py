import runpy
from pathlib import Path

import pandas as pd

SAMPLES = Path(__file__).parents[1] / "sample_data"


def test_the_samples_are_what_their_script_writes_and_each_is_described():
    runpy.run_path(str(SAMPLES / "generate.py"))["main"](Path())
    written = list(Path().glob("*.csv"))
    assert {path.name for path in written} == {path.name for path in SAMPLES.glob("*.csv")}
    for path in written:
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(SAMPLES / path.name))
        assert path.name in (SAMPLES / "README.md").read_text(encoding="utf-8")
