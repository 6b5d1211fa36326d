"""Runs a page of the manual as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from rnnforecast.core.nn.training import Schedule

ROOT = Path(__file__).parents[2]
INSTALLS = re.compile(r"scripts/setup|\bpip install|-m venv|pytest")  # .ci/run does these
# One command: a here-document, or lines joined by backslashes.
COMMAND = re.compile(r"^[^\n]*<<-?\s*['\"]?(\w+).*?^\1$|^(?:[^\n]*\\\n)*[^\n]+", re.M | re.S)


def commands(block):
    for match in COMMAND.finditer(block.replace(".venv/bin/", "")):
        parts = [match[0]] if match[1] else match[0].replace("\\\n", " ").split(" && ")
        yield from (part for part in parts if not INSTALLS.search(part))


def run_command(command, cli):
    """In this process unless it needs a shell, since starting Python takes most of the time."""
    stated = re.search(r"#.*\bexits? (?:with )?(?:code )?(\d+)", command)
    code = int(stated[1]) if stated else 0
    unquoted = re.sub(r"'[^']*'|#.*", "", command)
    if command.startswith("rnnforecast ") and not re.search(r"[|<>;&*$`~]", unquoted):
        return cli(*shlex.split(command, comments=True)[1:], expect=code).out
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", command], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == code, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def brief_training(monkeypatch):
    """Accuracy has its own tests, and training in full would take many minutes."""
    original = Schedule.__init__

    def brief(self, *, steps, **others):
        original(self, steps=min(steps, 2), **others)

    monkeypatch.setattr(Schedule, "__init__", brief)


@pytest.fixture
def follow(cli, brief_training):
    """Run a page's `sh` and `python` blocks in order, and return what each command printed."""

    def run(page):
        shutil.copytree(ROOT / "sample_data", "sample_data")
        names, printed = {}, []
        for kind, text in re.findall(
            r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S
        ):
            if kind == "python":
                exec(compile(text, page.name, "exec"), names)
            elif kind == "sh" and "python benchmarks/" not in text:
                printed += [run_command(command, cli) for command in commands(text)]
        return printed

    return run
