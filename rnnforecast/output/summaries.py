"""A data set or a model, summed up on a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from rich.table import Table

from rnnforecast.classification.planning import MODELS
from rnnforecast.output.scores_view import Summary, show_scores
from rnnforecast.output.terminal import plain, stdout_console
from rnnforecast.output.terminal_chart import history_chart
from rnnforecast.output.text import number
from rnnforecast.panel import Panel
from rnnforecast.settings.base import flag
from rnnforecast.wording import counted, joined

_ORIGINS = {
    "shipped": "the shipped network",
    "scratch": "random weights",
    "model": "an earlier model",
}
_listed = partial(joined, most=12)


def show_data(summary: Summary, panel: Panel) -> None:
    console = stdout_console()
    console.print(_facts(data_facts(summary)))
    if panel.states is None:
        which = f" (the first of {len(panel):,} series)" if len(panel) > 1 else ""
        console.print()
        console.print(plain(panel.name(0), "bold") + plain(which, "dim"))
        console.print(history_chart(console, panel, 0))


def data_facts(summary: Summary) -> dict[str, str]:
    shortest, longest = summary["shortest"], summary["longest"]
    length = f"{shortest:,} to {longest:,}" if shortest < longest else f"{longest:,}"
    early = f"; {summary['ending_early']:,} end early" if summary["ending_early"] else ""
    return {
        "Source": _listed(summary["sources"]) or "a pipe or a DataFrame",
        "Rows": f"{summary['rows']:,}",
        **_columns(summary["columns"]),
        "Frequency": summary["frequency"],
        "Span": f"{summary['first_time']} to {summary['last_time']}",
        "Series": f"{summary['series']:,}, of {length} steps{early}",
        "Values": _values(summary),
        "Seasons": _seasons(summary["seasons"]),
        "Default horizon": counted(summary["horizon"], "step"),
    }


def show_model(summary: Summary) -> None:
    stdout_console().print(_facts(model_facts(summary)))
    show_scores(summary)


def model_facts(summary: Summary) -> dict[str, str]:
    network, plan, training = summary["architecture"], summary["plan"], summary["training"]
    members = f"{summary['members']} networks: " if summary["members"] > 1 else ""
    facts = {
        "Created": f"{summary['created']} by rnnforecast {summary['tool_version']}",
        "Source": _listed(summary["sources"]) or "a pipe or a DataFrame",
        "Data": f"{summary['trained_series']:,} series in {counted(summary['rows'], 'row')}, "
        f"up to {summary['last_time']}",
        **_columns(summary["columns"]),
        "Options": " ".join(_typed(summary["options"])) or "none",
        "Horizon": counted(plan["horizon"], "step"),
        "Lookback": counted(plan["lookback"], "step"),
        "Seasons": _seasons(plan["seasons"]),
        "Network": f"{members}{network['cell'].upper()}, {counted(network['layers'], 'layer')} "
        f"of {network['hidden']}, {summary['parameters']:,} parameters",
        "Training": f"{counted(training['steps'], 'step')} from "
        f"{_ORIGINS[training['started_from']]}, {training['seconds']:.0f} s "
        f"on {training['device']}",
    }
    if "shape" in summary:
        facts = {"Model": MODELS[summary["shape"]].capitalize(), **facts}
        facts["Classes"] = _listed(summary["classes"] or ["none: the label is a number"])
        for span in ("horizon", "lookback", "seasons"):
            if not plan[span]:
                del facts[span.capitalize()]
    return facts


def _facts(facts: Mapping[str, str]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, text in facts.items():
        grid.add_row(name, plain(text))
    return grid


def _columns(schema: Summary) -> dict[str, str]:
    """The roles and spellings that the reader settled on, leaving out those it had no use for."""
    if schema["label"]:
        schema = {"channels" if name == "targets" else name: v for name, v in schema.items()}
    return {
        name.replace("_", " ").capitalize(): value if isinstance(value, str) else _listed(value)
        for name, value in schema.items()
        if value and isinstance(value, str | tuple) and all(isinstance(v, str) for v in value)
    }


def _values(summary: Summary) -> str:
    text = f"{summary['values']:,}, with {counted(summary['gaps'], 'gap')}"
    if summary["minimum"] is None:
        return text
    low, high = summary["minimum"], summary["maximum"]
    span = f"{number(low, spread=high - low)} to {number(high, spread=high - low)}"
    return f"{text} and {counted(summary['zeros'], 'zero')}; from {span}"


def _seasons(seasons: Sequence[float]) -> str:
    return " and ".join(f"{season:g}" for season in seasons) + " steps" if seasons else "none"


def _typed(options: Summary) -> Iterable[str]:
    for name, value in options.items():
        for item in value if isinstance(value, tuple) else (value,):
            yield flag(name) if item is True else f"{flag(name)} {item}"
