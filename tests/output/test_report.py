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
# The report allows no script, so a page around it does the looking.
VIEWER = """<!DOCTYPE html><meta charset="utf-8"><body>
<iframe src="report.html" width="1200"></iframe><iframe src="report.html" width="360"></iframe>
<script>onload = () => {
  const [page, phone] = [0, 1].map(index => frames[index].document);
  const all = selector => [...page.querySelectorAll(selector)];
  const words = image => [...new DOMParser()
    .parseFromString(atob(image.src.split(",")[1]), "image/svg+xml").querySelectorAll("text")];
  document.body.textContent = JSON.stringify({
    title: page.title,
    headings: all("h2").map(heading => heading.innerText),
    cards: all("h3").map(heading => heading.innerText),
    verdict: all(".lead").map(lead => [lead.innerText, lead.getBoundingClientRect().bottom])[0],
    pictures: all("img").map(image => [image.naturalWidth, image.height, words(image).length]),
    active: all("script, link, iframe, object, [src]:not([src^='data:'])").length,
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


def test_a_browser_shows_the_verdict_first_every_picture_and_names_as_text(cli, stores):
    data = stores(NAMES, days=160)
    data["<b>promo"] = 1 * (np.random.default_rng(0).random(len(data)) < 0.3)
    data["sales"] = (data.sales * (1 + 0.5 * data["<b>promo"])).mask(data.date > "2024-06-01")
    data.to_csv("sales.csv", index=False)
    cli("train", "sales.csv", "--future", "<b>promo", "--horizon", 7, "--steps", 8)
    cli("report", "--title", "Q3 </title><i>plan")
    seen = seen_in_browser()
    assert seen["title"] == "Q3 </title><i>plan"
    assert seen["headings"] == ["Forecast", "Backtest", "Drivers", "The model", "The data"]
    assert set(seen["cards"][:3]) == set(NAMES)
    assert {"Error by horizon", "Calibration", "Learning curves", "Notices"} < set(seen["cards"])
    assert seen["verdict"][0] == "The network beats the simple forecasts."
    assert seen["verdict"][1] < 250
    assert len(seen["pictures"]) == 3 + 2 + 5
    assert (np.array(seen["pictures"]) > [300, 150, 4]).all()
    assert (seen["active"], seen["overflow"], set(seen["links"])) == (0, [0, 0], {True})


def test_ten_thousand_series_make_a_small_page_of_the_largest():
    count, random = 10_000, np.random.default_rng(0)
    data = pd.DataFrame({"id": np.repeat(np.arange(count), 12), "step": [*range(12)] * count})
    data["y"] = 1.001**data.id * random.uniform(0.9, 1.1, len(data))
    data.loc[data.id == 1234, "y"] *= 1e6
    small = {"from_scratch": True, "hidden": 4, "steps": 2, "horizon": 2}
    model = rnnforecast.train(data[:600], id="id", time="step", until="10", **small)
    page = rnnforecast.report(model, data, until=None, folds=0)
    assert len(page.encode()) < 300_000
    assert "the 6 largest of 10,000 series" in text_of(page)
    assert re.search("<h3><bdi>(.*?)<", page)[1] == "1234"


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
        assert float(re.search(r"([\d.]+) Average error", text)[1]) == pytest.approx(expected, 0.01)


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
