"""The manual names everything that is public, and nothing that does not exist."""

import re
import runpy
from pathlib import Path

import pytest
import typer

import rnnforecast
from rnnforecast.cli import COMMANDS, _app
from rnnforecast.jobs.file import JOB_KEYS
from rnnforecast.message_codes import NOTICES, ROUTINE_NOTICES, WARNINGS
from rnnforecast.settings.base import flag
from rnnforecast.settings.jobs import BatchSettings

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), ROOT / "sample_data/README.md", *ROOT.glob("docs/*.md")]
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


def test_the_reference_is_what_its_script_writes():
    written = runpy.run_path(str(ROOT / "scripts/make_reference.py"))["reference"]()
    assert page("reference") == written, "Run: python scripts/make_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example(name):
    assert any(f"rnnforecast {name}" in text for text in PAGES.values())


def test_every_option_is_in_the_reference(options):
    of_pretrain_alone = {"--batch-size", "--validation"}
    assert options - set(FLAG.findall(page("reference"))) == of_pretrain_alone


def test_every_jobs_key_is_in_the_reference():
    keys = re.findall(r"^\| `(\w+)", page("reference").partition("## Jobs keys")[2], re.M)
    flags = FLAG.findall(page("reference"))
    every = [*JOB_KEYS, *BatchSettings.names()]
    assert not [key for key in every if key not in keys and flag(key) not in flags]


def test_no_page_names_an_option_that_does_not_exist(options):
    known = options | {"--help", *FLAG.findall(sources("benchmarks"))}
    for path, text in PAGES.items():
        ours = re.sub(r"(pip install|systemctl|dask (scheduler|worker)) .*|`pytest [^`]*", "", text)
        assert not set(FLAG.findall(ours)) - known, path.name


def test_every_public_python_name_is_listed():
    assert not {*rnnforecast.__all__} - {*re.findall(r"`(\w+)[`(]", page("python"))}


def test_the_codes_that_the_source_uses_are_each_listed_once(message_codes):
    assert sorted([*WARNINGS, *NOTICES, *ROUTINE_NOTICES]) == sorted(message_codes)


def test_a_code_is_listed_as_a_warning_if_it_can_be_one():
    warned, stated = (
        set(re.findall(rf'\b{call}\(\s*"([a-z-]+)"', sources("rnnforecast")))
        for call in ("warn", "notify")
    )
    assert warned and warned <= {*WARNINGS}
    assert all("A notice" in WARNINGS[code] for code in stated & {*WARNINGS})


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
