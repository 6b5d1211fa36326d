"""Consoles, and text that is safe to put on them."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rnnforecast.notices import Progress
from rnnforecast.output.text import printable

_PIPE_WIDTH = 120


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # the command line gives it an exit code of its own


def stdout_console() -> Console:
    console = _Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, _PIPE_WIDTH)
    return console


@functools.cache
def stderr_console() -> Console:
    """One for all messages, so that they print above a live progress bar."""
    return _Console(stderr=True, markup=False, emoji=False, highlight=False)


def plain(text: object, style: str = "") -> Text:
    """Users' text, with neither Rich markup nor control characters acted on."""
    return Text.assemble((printable(text), style))


def new_table(words: Iterable[object] = (), figures: Iterable[object] = ()) -> Table:
    """With these columns of text, and then of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in words:
        table.add_column(plain(title), overflow="fold")
    for title in figures:
        style = "bold cyan" if title == "forecast" else ""
        table.add_column(plain(title), justify="right", style=style, overflow="fold")
    return table


@contextmanager
def live_progress() -> Iterator[Progress]:
    from rich import progress

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=stderr_console(),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
    )
    task = bar.add_task("Starting", total=1.0)
    with bar:
        yield lambda stage, done: bar.update(task, description=stage.capitalize(), completed=done)
