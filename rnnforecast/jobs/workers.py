"""Worker processes that can be stopped whatever they are doing, and that die with their parent.

A worker takes one call after another, so the libraries are imported once and not for each job.
These are plain subprocesses: `multiprocessing` would need a working directory that it can enter
and a main module that it can import again, and its pools cannot stop a single task.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

T = TypeVar("T")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_SECONDS_TO_DIE = 10
_SECONDS_BETWEEN_CHECKS = 0.2


class WorkerLost(Exception):
    """The process ended before it answered. The message says how."""


class Worker:
    """Starts its process when first needed, and again after losing it."""

    def __init__(
        self, *, threads: int | None = None, is_abandoned: Callable[[], bool] = lambda: False
    ) -> None:
        self._threads, self._is_abandoned = threads, is_abandoned
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._closed = False
        self._guard = threading.Lock()

    def call(self, task: Callable[[], T], *, seconds: float) -> T:
        """The result of a picklable task. Raises TimeoutError or WorkerLost."""
        process = self._running()
        assert process.stdin
        with contextlib.suppress(OSError):  # A dead worker is reported through its answers.
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
        answer = self._answer_by(time.monotonic() + seconds)
        if answer is WorkerLost:
            ending = _ending(process.wait())
            self._kill()
            raise WorkerLost(ending)
        return answer

    def close(self) -> None:
        """Stop for good. Another thread's `call` raises WorkerLost."""
        self._closed = True
        self._kill()

    def _answer_by(self, deadline: float) -> Any:
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._answers.get(timeout=min(left, _SECONDS_BETWEEN_CHECKS))
            if self._is_abandoned():
                self.close()
                raise WorkerLost("was stopped")
        self._kill()
        raise TimeoutError

    def _running(self) -> subprocess.Popen[bytes]:
        with self._guard:
            if self._closed:
                raise WorkerLost("was stopped")
            if self._process is None:
                self._process = _start(self._threads)
                answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
                self._answers = answers
                _relay(self._process.stdout, answers, at_end=lambda: answers.put(WorkerLost))
            return self._process

    def _kill(self) -> None:
        with self._guard:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            with contextlib.suppress(OSError):
                process.stdin.close()
            # A process that waits on a dead network share outlives even SIGKILL.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_DIE)


def serve() -> None:
    """The worker's side: answer each task, and exit at once if the parent's pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A library that prints must not garble the answers.
    tasks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
    # The lock went with the parent, so an orphan must not go on to write.
    _relay(os.fdopen(0, "rb"), tasks, at_end=lambda: os._exit(1))
    while True:
        answers.write(pickle.dumps(tasks.get()()))
        answers.flush()


def _start(threads: int | None) -> subprocess.Popen[bytes]:
    folders = filter(os.path.isabs, sys.path)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    if threads:
        environment |= dict.fromkeys(_THREAD_LIMITS, str(threads))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        cwd=Path(sys.executable).anchor,  # torch cannot load in a folder that has been deleted
    )


def _relay(pipe: IO[bytes] | None, inbox: queue.SimpleQueue, at_end: Callable[[], object]) -> None:
    """Move pickles from a pipe to a queue, in the background."""

    def relay() -> None:
        assert pipe
        try:
            with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
                while True:
                    inbox.put(pickle.load(pipe))
        finally:
            at_end()

    threading.Thread(target=relay, daemon=True).start()


def _ending(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    name = signal.Signals(-code).name
    return f"was killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")
