"""Every example that calls rnnforecast works. The guides' results are in test_guides.py."""

import re
from pathlib import Path

import pytest

from rnnforecast.jobs.file import parse_jobs

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = ("plan-revenue", "order-stock", "disk-alert")


def blocks(page, kinds):
    return re.findall(rf"^```(?:{kinds})\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def has_examples(page):
    return page.stem not in GUIDES and "rnnforecast" in "".join(blocks(page, "sh|python"))


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.stem)
def test_the_examples_run(page, follow):
    follow(page)  # which checks each exit code


def test_the_jobs_files_shown_are_valid():
    shown = [text for page in PAGES for text in blocks(page, "toml")]
    assert shown
    for text in shown:
        assert parse_jobs(text, Path("jobs.toml").absolute()).jobs
