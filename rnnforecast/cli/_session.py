"""What surrounds every command: notices, progress, signals and exit codes."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TextIO

import typer

from rnnforecast.errors import RnnForecastError, machine_faults_explained
from rnnforecast.message_codes import ROUTINE_NOTICES
from rnnforecast.notices import Notice, Progress, listening, no_progress
from rnnforecast.output.text import printable

# As a shell reports a program that these signals ended.
_INTERRUPTED, _CLOSED_PIPE, _TERMINATED = 130, 141, 143


class _Terminated(BaseException):
    """SIGTERM, raised so that drafts and locks are cleared on the way out."""


@dataclass
class _Reporter:
    quiet: bool
    hides_routine: bool
    silenced: set[str]
    heard: set[Notice] = field(default_factory=set)

    def __call__(self, notice: Notice) -> None:
        if notice in self.heard or notice.code in self.silenced:
            return
        self.heard.add(notice)
        if notice.level == "warning":
            _say(notice.shown, label=f"Warning [{notice.code}]: ", style="yellow")
        elif not self.quiet and not (self.hides_routine and notice.code in ROUTINE_NOTICES):
            _say(notice.shown, style="dim")


_reporter: ContextVar[_Reporter] = ContextVar("reporter")


@contextmanager
def session(*, quiet: bool, verbose: bool, silenced: Iterable[str]) -> Iterator[None]:
    """Print the block's notices, and turn whatever stops it into a message and an exit code."""
    reporter = _Reporter(quiet, sys.stderr.isatty() and not verbose, set(silenced))
    _reporter.set(reporter)
    try:
        with listening(reporter), _unwinding_on_sigterm(), machine_faults_explained():
            yield
            sys.stdout.flush()
    except RnnForecastError as error:
        raise _failure(str(error), error.exit_code) from None
    except BrokenPipeError:
        _abandon_stdout()
        raise typer.Exit(_CLOSED_PIPE) from None
    except OSError as error:
        _abandon_stdout()
        place = f"{error.filename}: " if error.filename else ""
        raise _failure(f"{place}{error.strerror or error}.", 1) from None
    except KeyboardInterrupt:
        raise _stopped("Ctrl-C", _INTERRUPTED) from None
    except _Terminated:
        raise _stopped("SIGTERM", _TERMINATED) from None


def is_quiet() -> bool:
    return _reporter.get().quiet


def silence(code: str) -> None:
    """Hide a notice that the command is about to show in another way."""
    _reporter.get().silenced.add(code)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


def discard(stream: TextIO) -> None:
    """Send all that is still written to a broken stream nowhere."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error if that is a terminal, gone when the block ends."""
    if is_quiet() or not sys.stderr.isatty():
        yield no_progress
        return
    from rnnforecast.output.terminal import live_progress

    with live_progress() as progress:
        yield progress


def _say(message: str, *, label: str = "", style: str = "") -> None:
    if not sys.stderr.isatty():
        print(label + printable(message), file=sys.stderr, flush=True)
        return
    from rnnforecast.output.terminal import plain, stderr_console

    text = plain(label, f"bold {style}") + plain(message, "" if label else style)
    stderr_console().print(text, soft_wrap=True)


def _failure(message: str, code: int) -> typer.Exit:
    _say(message, label="Error: ", style="red")
    return typer.Exit(code)


def _stopped(cause: str, code: int) -> typer.Exit:
    _say(f"Stopped by {cause}. No file was left half written.")
    return typer.Exit(code)


def _abandon_stdout() -> None:
    """If standard output is broken, keep Python from complaining about it again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    def stop(number: int, frame: object) -> None:
        raise _Terminated("SIGTERM")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
