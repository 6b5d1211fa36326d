"""The manual names everything that is public, and nothing that does not exist."""

import re
from pathlib import Path

import pytest
import typer

import rnnforecast
from rnnforecast.cli import COMMANDS, _app
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.jobs import BatchSettings, JobSettings, RetrainSettings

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


def test_every_key_that_is_not_an_option_is_explained():
    groups = (BatchSettings, JobSettings, RetrainSettings, AccuracySettings)
    keys = [key for group in groups for key in group.names()]
    assert not [key for key in keys if f"`{key}`" not in page("operations")]


def test_every_public_python_name_is_listed():
    assert not {*rnnforecast.__all__} - {*re.findall(r"`(\w+)[`(]", page("python"))}


def test_every_warning_code_is_listed():
    codes = set(re.findall(r'\bwarn\(\s*"([a-z-]+)"', sources("rnnforecast")))
    assert codes and not codes - {*re.findall(r"`([a-z-]+)`", page("commands"))}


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
