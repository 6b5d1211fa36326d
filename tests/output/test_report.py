import base64
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError

NAMES = ("<script>document.title='run'</script>", '"><img src=x>{{ 7*7 }}', "東京 Москва مصر")
# The report allows no script but its own, so a page around it does the looking.
VIEWER = """<!DOCTYPE html><meta charset="utf-8"><body>
<iframe src="report.html" width="1200"></iframe><iframe src="report.html" width="360"></iframe>
<script>onload = () => {
  const [page, phone] = [0, 1].map(index => frames[index].document);
  const all = selector => [...page.querySelectorAll(selector)];
  const words = image => [...new DOMParser()
    .parseFromString(atob(image.src.split(",")[1]), "image/svg+xml").querySelectorAll("text")];
  for (const box of all("#find")) {
    box.value = "CAFE 77";
    box.dispatchEvent(new Event("input"));
  }
  document.body.textContent = JSON.stringify({
    title: page.title,
    headings: all("h2").map(heading => heading.innerText),
    cards: all("h3").map(heading => heading.textContent),
    top: all("#summary b, .lead").map(one => [one.innerText, one.getBoundingClientRect().bottom]),
    visible: all("h3").filter(heading => heading.checkVisibility()).map(one => one.innerText),
    found: all("#all tbody tr:not([hidden]) th").map(name => name.innerText),
    pictures: all("img").map(image => [image.naturalWidth, image.height, words(image).length]),
    active: all("link, iframe, object, [src]:not([src^='data:'])").length,
    links: all("a").map(link => page.querySelector(link.getAttribute("href")) !== null),
    overflow: [page, phone].map(({documentElement: root}) => root.scrollWidth - root.clientWidth),
  });
};</script>"""


def text_of(page):
    return " ".join(
        html.unescape(re.sub(r"<style>.*</style>|<.*?>", " ", page, flags=re.S)).split()
    )


def seen_in_browser():
    """What Chromium makes of report.html, with no network."""
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    Path("viewer.html").write_text(VIEWER)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={Path('profile').absolute()}", "--disable-dev-shm-usage"]
    command = [browser, *flags, "--dump-dom", Path("viewer.html").absolute().as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


def test_a_browser_shows_the_total_first_every_picture_and_names_as_text(cli, stores):
    data = stores(NAMES, days=160)
    data["<b>promo"] = 1 * (np.random.default_rng(0).random(len(data)) < 0.3)
    data["sales"] = (data.sales * (1 + 0.5 * data["<b>promo"])).mask(data.date > "2024-06-01")
    data.to_csv("sales.csv", index=False)
    cli("train", "sales.csv", "--future", "<b>promo", "--horizon", 7, "--steps", 8)
    cli("report", "--title", "Q3 </title><i>plan")
    seen = seen_in_browser()
    assert seen["title"] == "Q3 </title><i>plan"
    headings = ["Forecast", "Series", "In detail", "Backtest", "Drivers", "The data"]
    assert seen["headings"] == headings
    assert seen["cards"][:3] == [*NAMES[::-1]] == seen["found"][1:]
    internals = {"Error by horizon", "Calibration", "Learning curves", "Record"}
    assert internals < set(seen["cards"]) and not internals & set(seen["visible"])
    [total] = cli("predict", "--totals", "--horizon-total").table.head(1).itertuples()
    figures, bottoms = zip(*seen["top"], strict=True)
    assert figures[:2] == (f"{total.forecast:,.0f}", f"{total.lo_80:,.0f} to {total.hi_80:,.0f}")
    assert figures[-1] == "The network beats the simple forecasts." and max(bottoms) < 350
    assert len(seen["pictures"]) == 1 + 3 + 2 + 5
    assert (np.array(seen["pictures"]) > [300, -1, 4]).all()
    assert (seen["active"], seen["overflow"], set(seen["links"])) == (0, [0, 0], {True})


def test_a_series_among_a_thousand_is_found_by_name():
    count, months = 1000, pd.date_range("2023-01-01", "2024-10-01", freq="MS")
    levels = 100.0 + np.arange(count)
    data = pd.DataFrame(np.outer(months.year - 2022, levels), months.rename("month"))
    data = data.rename(columns="Café {:03}".format).melt(var_name="shop", ignore_index=False)
    data = data[(data.shop != "Café 000") | (data.index.year == 2023)].reset_index()
    model = rnnforecast.train(data[:200], id="shop", steps=0, horizon=2)
    page = rnnforecast.report(model, data, total_per="year", folds=0, output="report.html")
    seen = seen_in_browser()
    assert set(seen["found"]) == {f"Café {n:03}" for n in range(count) if "77" in str(n)}
    assert seen["cards"][0] == "Café 999" and "The 6 largest of 1,000 series" in seen["headings"]
    total, _, change = (text for text, _ in seen["top"][:3])
    assert f"{20 * levels[1:].sum():,.0f} so far" in text_of(page)
    growth = float(total.replace(",", "")) / (12 * levels.sum()) - 1
    assert change == f"{growth:+.{int(growth < 1)}%}"  # no decimal from 100% up
    assert (seen["active"], seen["overflow"], len(page.encode()) < 600_000) == (0, [0, 0], True)


def test_the_page_gives_the_adjustments_and_their_reasons(weekly):
    model, ends = rnnforecast.train(weekly(), steps=0), {"start": "2024-05-01", "end": "2024-05-03"}
    change = pd.DataFrame([ends | {"add": 50, "reason": "a <b>large</b> order"}])
    text = text_of(
        rnnforecast.report(model, weekly(), adjust=change, horizon="2024-05-05", folds=0)
    )
    assert "Total, next 6 days" in text and "From adjustments +150" in text
    assert "a <b>large</b> order" in text


def test_the_figures_are_those_of_a_backtest_that_has_not_seen_the_folds(weekly):
    data, small = weekly(), {"horizon": 7, "from_scratch": True, "hidden": 8, "steps": 6}
    whole, early = (rnnforecast.train(rows, **small) for rows in (data, data[:90]))
    for model, options, words in [
        (whole, {"refit": "once", **small}, "a second one stood in for it"),
        (early, {"model": early}, "it was tried as it is"),
    ]:
        expected = rnnforecast.backtest(data, **options).summary["metrics"]["model"]["mae"]
        text = text_of(rnnforecast.report(model, data))
        assert words in text
        assert float(re.search(r"Average error ([\d.]+)", text)[1]) == pytest.approx(expected, 0.01)


def test_the_page_tells_of_gaps_and_missing_plans_and_names_no_folder(weekly):
    (path := Path("private", "sales.csv").absolute()).parent.mkdir()
    data = weekly().assign(promo=np.arange(120) % 5 // 4).drop(index=[50, 51])
    data.assign(sales=data.sales * (1 + data.promo)).to_csv(path, index=False)
    model = rnnforecast.train("private/sales.csv", target="sales", future="promo", steps=0)
    text = text_of(rnnforecast.report(model, folds=0))
    assert "There is no forecast yet" in text
    assert "sales.csv: 2 points" in text
    assert "private" not in text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"label": "kind", "target": "signal"}, "The least certain answers"),
        ({"label": "size", "target": "signal"}, "The highest of 14 answers"),
        ({"label": "state", "target": "signal"}, "a dot is the likeliest class"),
        ({"target": "state", "horizon": 2}, "a dot is the likeliest state"),
    ],
)
def test_labels_and_states_get_the_same_report(options, words):
    data = pd.DataFrame({"run": np.repeat(np.arange(14), 9), "step": [*range(9)] * 14})
    data["signal"] = np.random.default_rng(0).normal(size=len(data))
    data = data.assign(kind=data.run % 2, size=1.5 * data.run)
    data["state"] = np.where(data.signal > 0, "<up>", "down")
    model = rnnforecast.train(data, id="run", time="step", hidden=4, steps=4, **options)
    page = rnnforecast.report(model, data, plot_series="3")
    assert words in text_of(page)
    assert model.metrics["verdict"].partition(". ")[0] in text_of(page)
    pictures = [base64.b64decode(x).decode() for x in re.findall('base64,(.*?)"', page)]
    assert pictures
    assert "<up>" not in "".join([page, *pictures])


def test_a_report_is_written_only_as_a_page(weekly):
    model = rnnforecast.train(weekly(), steps=0)
    with pytest.raises(InputError, match="a report is a web page"):
        rnnforecast.report(model, weekly(), output="report.pdf")


def test_the_backtest_draws_the_series_named_where_the_data_has_its_own_total(stores):
    data = stores(["east", "north", "west"])
    data = pd.concat([data.groupby("date").sales.sum().reset_index().assign(store="All"), data])
    model = rnnforecast.train(data, steps=0)
    page = rnnforecast.report(model, data, folds=1, plot_series="north")
    assert re.findall(r'alt="Past forecasts of (\w+)', page) == ["north"]
