import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rnnforecast

NAMES = ["=1+1", "=Sheet1!$A$1", "https://example.org", "{=SUM(A1)}"]


def test_the_table_comes_first_and_then_the_series_by_period_and_a_chart(stores):
    data = stores(days=200)
    table = rnnforecast.forecast(data, total_per="month", totals=True, output="plan.xlsx")
    sheets = pd.read_excel("plan.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets) == ["Sheet1", "By period", "Chart"]
    pd.testing.assert_frame_equal(sheets["Sheet1"], table, check_dtype=False)
    wide = sheets["By period"].set_index("store")
    assert list(wide) == ["Jul 2024", "Aug 2024", "Total"]
    np.testing.assert_allclose(wide.iloc[:, :2].to_numpy().ravel(), table.forecast)
    np.testing.assert_allclose(wide.Total, table.groupby("store", sort=False).forecast.sum())
    drawn = sheets["Chart"].set_index("Time")
    actual = drawn.Actual.dropna()
    np.testing.assert_allclose(actual, data.groupby("date").sales.sum()[actual.index])
    assert drawn.Forecast["2024-08"].sum() == pytest.approx(table.forecast[1], rel=1e-4)
    [chart] = openpyxl.load_workbook("plan.xlsx")["Chart"]._charts
    assert len(chart.series) == 4
    for sheet in openpyxl.load_workbook("plan.xlsx"):
        assert sheet.sheet_properties.pageSetUpPr.fitToPage


@pytest.mark.parametrize("target", ["=sales", "price"])
def test_users_text_is_never_a_formula_or_a_link(stores, target):
    data = stores(NAMES[::-1], days=40).rename(columns={"sales": target, "store": "=store"})
    change = {"start": ["2024-02"], "end": "2024-02", "factor": 2, "reason": "=cmd|calc"}
    rnnforecast.forecast(data, adjust=pd.DataFrame(change), output="plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {*NAMES, "=store", "=cmd|calc"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    chart = zipfile.ZipFile("plan.xlsx").read("xl/charts/chart1.xml").decode()
    assert {ref.partition("!")[0] for ref in re.findall("<c:f>(.*?)<", chart)} == {"Chart"}
