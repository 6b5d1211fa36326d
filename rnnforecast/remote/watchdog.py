"""One timeout for every driver: the work runs in a thread, and the caller stops waiting for it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from rnnforecast.errors import RnnForecastError

T = TypeVar("T")

CONNECT_SECONDS = 20.0
SILENCE_SECONDS = 60.0
CHECK_SERVER = "Check that the server is running and can be reached."


class Watchdog:
    """The work calls `allow` before each step, which both sets the deadline and ends work that
    was given up on, so that it cannot commit after the failure has been reported."""

    def __init__(self, server: str) -> None:
        self.server, self.has_given_up = server, False
        self.allow(CONNECT_SECONDS)

    def allow(self, seconds: float, advice: str = CHECK_SERVER) -> None:
        if self.has_given_up:
            raise TimeoutError
        self._step = (time.monotonic() + seconds, seconds, advice)

    def run(self, work: Callable[[], T]) -> T:
        result: Future[T] = Future()

        def perform() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        # A daemon, unlike a pool's thread, lets the process end while a driver still waits.
        threading.Thread(target=perform, daemon=True).start()
        try:
            while not wait([result], timeout=0.1).done:
                deadline, seconds, advice = self._step
                if time.monotonic() > deadline:
                    raise RnnForecastError(f"{self.server}: no answer in {seconds:g} s. {advice}")
        finally:
            self.has_given_up = not result.done()
        return result.result()
