"""Columns that only describe each series."""

import numpy as np

from rnnforecast.settings.reading import ReadSettings


def test_an_attribute_is_carried_and_is_neither_id_nor_target(read):
    rows = [
        f"{country};{store};2024-01-0{day};{day * day};{limit}\n"
        for country, store, limits in [("FR", "b", ["9", "1.200,5", ""]), ("DE", "a", ["7"] * 3)]
        for day, limit in enumerate(limits, 1)
    ]
    names = ReadSettings().carrying("Country", ("limit", "US"), None, 95.0).attribute
    panel = read("country;store;date;sales;limit\n" + "".join(rows), attribute=names).panel
    assert (list(panel.ids), set(panel.targets)) == (["store"], {"sales"})
    found = {name: cells.tolist() for name, cells in panel.attributes.items()}
    assert found == {"Country": ["DE", "FR"], "limit": ["7", "1200.5"]}
    assert panel.select(np.array([1])).attributes["limit"].tolist() == ["1200.5"]


def test_an_attribute_is_the_id_where_nothing_else_is(read, stores):
    panel = read(stores(["DE", "FR"], 9), attribute="store").panel
    assert panel.ids["store"].tolist() == panel.attributes["store"].tolist() == ["DE", "FR"]


def test_a_series_named_as_a_country_is_no_attribute(read):
    result = read("date,DE,FR\n2024-01-01,5,7\n2024-01-02,6,9\n", attribute="DE")
    assert (list(result.series), result.panel.attributes) == (["DE", "FR"], {})
