"""A panel written in a random spelling reads back as the same panel."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

DAY_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]
FREQUENCIES = ["30min", "h", "D", "B", "W-TUE", "MS", "ME", "QS"]


def random_panel(rng):
    """{id: Series}, each from its own start to its own end, with gaps."""
    start = pd.Timestamp(rng.randint(1995, 2005), rng.randint(1, 12), rng.randint(13, 28))
    times = pd.date_range(start, periods=60, freq=rng.choice(FREQUENCIES))
    panel = {}
    for name in rng.sample(
        ["007", "7", "NA", "Zürich, Süd", 'a "b"', "x;y", "北"], rng.randint(2, 4)
    ):
        span = times[rng.randint(0, 5) : rng.randint(50, 60)]
        values = [rng.randint(-90_000, 900_000) / 100 for _ in span]
        values[rng.randint(1, 40)] = np.nan
        panel[name] = pd.Series(values, span)
    return panel


def number_speller(rng):
    decimal, thousands = rng.choice(
        [(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]
    )
    money = rng.choice(["{}", "${}", "{} €", "{}%"])
    negative = rng.choice(["-{}", "({})", "\N{MINUS SIGN}{}"])
    missing = rng.choice(["", "NA", "#N/A", "-", "null"])

    def spell(value):
        if np.isnan(value):
            return missing
        digits = f"{abs(value):,.2f}".translate({ord(","): thousands, ord("."): decimal})
        return (negative if value < 0 else "{}").format(money.format(digits))

    return spell


def random_rows(rng, panel):
    number, frame = number_speller(rng), pd.DataFrame(panel)
    form = rng.choice(DAY_FORMS)
    if (frame.index != frame.index.normalize()).any():
        form += rng.choice([" %H:%M", " %H:%M:%S", " %I:%M %p"])
    shape = rng.choice(["long", "a column for each series", "dates as headers"])
    if shape == "long":
        header = ["shop", "date", "sales"]
        rows = [[n, t.strftime(form), number(v)] for n, s in panel.items() for t, v in s.items()]
    elif shape == "dates as headers":
        header = ["shop", *frame.index.strftime(form)]
        rows = [[name, *map(number, frame[name])] for name in frame]
    else:
        header = ["date", *frame]
        rows = [[time.strftime(form), *map(number, row)] for time, row in frame.iterrows()]
    rng.shuffle(rows)
    above = rng.choice([[], [["Sales report"], []], [["# exported"]], [["Exported by", "Ann"], []]])
    below = rng.choice(
        [[], [[], ["Source: accounts"]], [["Total", *[""] * (len(header) - 2), "9"]]]
    )
    return [*above, header, *rows, *below]


def random_file(rng, rows):
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    csv.writer(
        text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=ending
    ).writerows(rows)
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return gzip.compress(content) if rng.random() < 0.2 else content


@pytest.mark.parametrize("seed", range(100))
def test_a_panel_survives_any_spelling(read, seed):
    rng = random.Random(seed)
    expected = random_panel(rng)
    panel = read(random_file(rng, random_rows(rng, expected))).panel
    assert {panel.name(i) for i in range(len(panel))} == set(expected)
    for i in range(len(panel)):
        series = expected[panel.name(i)]
        np.testing.assert_array_equal(panel.series(i), series)
        assert list(panel.calendar.times(panel.starts[i] + np.arange(len(series)))) == list(
            series.index
        )
