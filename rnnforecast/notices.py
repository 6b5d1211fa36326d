"""What the tool tells a user along the way: choices it made, and warnings with codes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import InitVar, dataclass
from typing import Literal

# Called with the stage's name and the share of the whole job that is done.
Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Notice:
    level: Literal["info", "warning"]
    code: str
    message: str
    # Text of the file that was not read as data. It may be private, so only the terminal shows it:
    # being no field, it is left out wherever a notice is stored.
    excerpt: InitVar[str] = ""

    def __post_init__(self, excerpt: str) -> None:
        object.__setattr__(self, "excerpt", excerpt)  # where `dataclasses.replace` looks for it

    @property
    def shown(self) -> str:
        return f"{self.message} {vars(self)['excerpt']}".rstrip()

    def tell(self) -> None:
        """Pass on a notice that was collected elsewhere."""
        _listener.get()(self)


def _log(notice: Notice) -> None:
    level = logging.WARNING if notice.level == "warning" else logging.INFO
    logging.getLogger("rnnforecast").log(level, "%s [%s]", notice.message, notice.code)


_listener: ContextVar[Callable[[Notice], None]] = ContextVar("listener", default=_log)


def notify(code: str, message: str, excerpt: str = "") -> None:
    """State a choice or a harmless repair. `--quiet` hides it."""
    _listener.get()(Notice("info", code, message, excerpt))


def warn(code: str, message: str, excerpt: str = "") -> None:
    """Report something that may make the result wrong. Only its code silences it."""
    _listener.get()(Notice("warning", code, message, excerpt))


@contextmanager
def listening(listener: Callable[[Notice], None]) -> Iterator[None]:
    """Send notices to `listener` instead of where they went before."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def hiding(*codes: str) -> Iterator[None]:
    """Drop the block's notices that have one of these codes."""
    outer = _listener.get()
    with listening(lambda notice: None if notice.code in codes else outer(notice)):
        yield


@contextmanager
def collected(*, forward: bool = True) -> Iterator[list[Notice]]:
    """Gather the block's notices, each once. With `forward` off, nobody else hears them."""
    notices: list[Notice] = []
    outer = _listener.get()

    def keep(notice: Notice) -> None:
        if notice not in notices:
            notices.append(notice)
            if forward:
                outer(notice)

    with listening(keep):
        yield notices


def no_progress(stage: str, done: float) -> None:
    """The `Progress` of a caller that shows none."""
