"""The manual names everything that is public, and nothing that does not exist."""

import re
from pathlib import Path

import pytest
import typer

import rnnforecast
from rnnforecast.cli import COMMANDS, _app
from rnnforecast.jobs.file import JOB_KEYS
from rnnforecast.settings.base import flag
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.jobs import BatchSettings, JobSettings

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "sample_data/README.md", *ROOT.glob("docs/*.md")]
}
FLAG = re.compile(r"(?<![\w#-])--[a-z][a-z-]*[a-z]")


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


def sources(folder):
    return "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / folder).rglob("*.py"))


@pytest.fixture(scope="module")
def options():
    program = typer.main.get_command(_app(None))
    parameters = [p for command in (program, *program.commands.values()) for p in command.params]
    return {flag for parameter in parameters for flag in parameter.opts if flag.startswith("--")}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_in_the_list_and_has_an_example(name):
    assert f"| `{name}" in page("commands")
    assert any(f"rnnforecast {name}" in text for text in PAGES.values())


def test_every_option_is_in_the_reference(options):
    assert "--horizon" in options and not options - set(FLAG.findall(page("commands")))


def test_no_page_names_an_option_that_does_not_exist(options):
    known = options | {"--help", *FLAG.findall(sources("benchmarks"))}
    for path, text in PAGES.items():
        ours = re.sub(r"(pip install|systemctl|dask (scheduler|worker)) .*", "", text)
        assert not set(FLAG.findall(ours)) - known, path.name


def test_every_jobs_key_is_an_option_of_the_same_name_or_is_explained(options):
    own = [*BatchSettings.names(), *JobSettings.names(), *AccuracySettings.names()]
    own += [key for key in JOB_KEYS if flag(key) not in options]
    assert not [key for key in own if f"`{key}`" not in page("operations")]


def test_every_public_python_name_is_listed():
    assert not {*rnnforecast.__all__} - {*re.findall(r"`(\w+)[`(]", page("python"))}


def test_the_codes_of_the_source_are_those_of_the_manual(message_codes):
    sections = (page(name).partition("## Messages")[2] for name in ("commands", "calendars"))
    cells = re.findall(r"^\| (`.*?) \|", "".join(sections), re.M)
    assert set(re.findall(r"`([a-z-]+)`", "".join(cells))) == message_codes


def test_every_page_is_linked_from_the_readme():
    linked = {ROOT / link for link in re.findall(r"\]\(([^)#]+)", PAGES[ROOT / "README.md"])}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_every_link_leads_to_its_file_and_heading():
    broken = []
    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.M)
            anchors = [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings
            ]
            if not target.exists() or anchor not in ("", *anchors):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert not broken
