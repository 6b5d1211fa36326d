"""Write docs/reference.md from the commands, settings and message codes.

python scripts/make_reference.py
"""

import dataclasses
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from rnnforecast import message_codes
from rnnforecast.cli import _app
from rnnforecast.jobs.file import JOB_KEYS
from rnnforecast.jobs.prometheus import _JOB_GAUGES, _SERIES_GAUGES
from rnnforecast.settings.base import Settings, flag
from rnnforecast.settings.jobs import BatchSettings, JobSettings, RetrainSettings

PAGE = Path(__file__).parents[1] / "docs/reference.md"
GENERAL, JOBS = "General", "jobs"
SECTIONS = (
    *(GENERAL, "Reading", "Calendar", "Drivers", "Model", "Training", "Output", "Totals"),
    *("Guards", "Folds", "Cluster"),
)
OWN_KEYS = (JobSettings, RetrainSettings)

TEXT = """\
# Reference

<!-- Written by scripts/make_reference.py. Change the source, then run that. -->

## Commands

{commands}

`rnnforecast COMMAND --help` gives examples, and `python -m rnnforecast` is the same program.
Its own options are {program_options}.

## Options

Durations are spelled `15min`, `6h`, `7d`, `4w` or `3mo`, and a SPAN is a duration or a number of
steps. "Jobs" means that the option is also a key of the jobs file. The experimental `pretrain` has
options of its own, in its `--help`.

{options}

## Jobs keys

Only a [jobs file](operations.md#the-jobs-file) has these, under `[defaults]` or `[jobs.NAME]`:

{job_keys}

These go under `[batch]`:

{batch_keys}

## Prometheus gauges

The file describes each in a `HELP` line. The labels are `file`, `name` and `series`, and the series
shown are those nearest to crossing, or else the largest.

{gauges}

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Done |
| 1 | A fault of the program or the machine, such as a full disk or a job's time limit |
| 2 | Bad options, data, model or jobs file |
| 3 | Jobs of a batch failed. Its summary gives each one's own code |
| 4 | A guard tripped: stale data, poor accuracy, or a series past a threshold |
| 75 | Another run of the same jobs file holds the lock |
| 130, 141, 143 | Stopped by Ctrl-C, a closed pipe or SIGTERM |

## Message codes

Data goes to standard output and messages to standard error, both as UTF-8. A warning says that the
result may be wrong, and only `--silence CODE` hides it:

{warnings}

A notice states a choice or a harmless repair. `--quiet` hides them all, and `--silence` one:

{notices}

A terminal gets these notices only with `--verbose`:

{routine}
"""


def reference() -> str:
    program: Any = typer.main.get_command(_app(None))
    commands = [(usage(command), command.short_help) for command in program.commands.values()]
    gauges = [
        (f"rnnforecast_{kind}_", ", ".join(f"`{name}`" for name in names))
        for kind, names in (("job", _JOB_GAUGES), ("series", _SERIES_GAUGES))
    ]
    return TEXT.format(
        commands=table(["Command", "Job"], commands),
        program_options=", ".join(f"`{option.opts[0]}`" for option in program.params),
        options="\n\n".join(option_sections(program.commands)),
        job_keys=keys(*OWN_KEYS),
        batch_keys=keys(BatchSettings),
        gauges=table(["Prefix", "Names"], gauges),
        warnings=table(["Code", "Meaning"], message_codes.WARNINGS.items()),
        notices=table(["Code", "States"], message_codes.NOTICES.items()),
        routine=table(["Code", "States"], message_codes.ROUTINE_NOTICES.items()),
    )


def usage(command: Any) -> str:
    context = typer.Context(command)
    return " ".join([command.name, *command.collect_usage_pieces(context)[1:]])


def option_sections(commands: Mapping[str, Any]) -> Iterator[str]:
    """A row for each option, under the heading that most commands give it in `--help`."""
    commands = {name: command for name, command in commands.items() if name != "pretrain"}
    uses: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, command in commands.items():
        for option in command.params:
            if option.param_type_name == "option":
                uses[option.opts[0]][name] = option
    job_flags = {flag(key) for key in JOB_KEYS if not any(key in own.names() for own in OWN_KEYS)}
    takers = {name: (*options, *[JOBS] * (name in job_flags)) for name, options in uses.items()}
    sections = defaultdict(list)
    for name, options in uses.items():
        headings = (option.rich_help_panel for option in options.values())
        sections[commonest(h if h in SECTIONS else GENERAL for h in headings)].append(name)
    for section in SECTIONS:
        names = sections[section]
        usual = (*commands,) if section == GENERAL else commonest(map(takers.__getitem__, names))
        rows = [
            (spelling(uses[name]), f"{effect(uses[name])} {scope(takers[name], usual)}")
            for name in names
        ]
        who = "every command" if section == GENERAL else ", ".join(usual)
        yield f"### {section}\n\nFor {who}.\n\n{table(['Option', 'Effect'], rows)}"


def spelling(options: Mapping[str, Any]) -> str:
    option = next(iter(options.values()))
    names = "`, `".join(sorted(option.opts, key=lambda name: name.startswith("--")))
    return names if option.is_flag else f"{names} {option.metavar}"


def effect(options: Mapping[str, Any]) -> str:
    """The usual help, then that of the commands which word it otherwise."""
    wordings = defaultdict(list)
    for command, option in options.items():
        default = f" [default: {option.default}]" if option.default else ""
        wordings[option.help + default * (len(options) == 1)].append(command)
    usual = max(wordings, key=lambda text: len(wordings[text]))
    others = [f"In {', '.join(who)}: {text}" for text, who in wordings.items() if text != usual]
    return re.sub(r" +\[default: (.*?)\]", r" Default: \1.", " ".join([usual, *others]))


def scope(takers: tuple[str, ...], usual: tuple[str, ...]) -> str:
    """Who takes an option, by the shorter of a full list and a difference from the usual."""
    more = [name for name in takers if name not in usual]
    fewer = [name for name in usual if name not in takers]
    if len(takers) <= len(more) + len(fewer):
        return f"*Only {', '.join(takers)}.*"
    changes = (("Also", more), ("Not", fewer))
    return " ".join(f"*{word} {', '.join(names)}.*" for word, names in changes if names)


def keys(*groups: type[Settings]) -> str:
    rows = []
    for field in (field for group in groups for field in dataclasses.fields(group)):
        value = "" if field.default in (None, ()) else f" = {json.dumps(field.default)}"
        rows.append((field.name + value, field.metadata["option"].help))
    return table(["Key and default", "Meaning"], rows)


def commonest(items: Iterable[Any]) -> Any:
    return Counter(items).most_common(1)[0][0]


def table(headers: list[str], rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| {' | '.join(headers)} |", "|---|---|"]
    for name, text in rows:
        text = re.sub(r"(?<!`)--[a-z][a-z-]*", r"`\g<0>`", text.strip())
        cells = (cell.replace("|", r"\|") for cell in (f"`{name}`", text))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
