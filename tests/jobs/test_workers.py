import os
import signal
from functools import partial

import pytest

from rnnforecast.jobs.workers import Worker, WorkerLost


@pytest.fixture
def worker():
    worker = Worker(threads=3)
    yield worker
    worker.close()


def test_one_process_serves_many_calls_even_noisy_ones(worker):
    first = worker.call(os.getpid, seconds=60)
    worker.call(partial(os.write, 1, b"chatter from a library"), seconds=60)
    assert worker.call(os.getpid, seconds=60) == first != os.getpid()


def test_a_worker_keeps_to_its_share_of_threads(worker):
    assert worker.call(partial(os.getenv, "OMP_NUM_THREADS"), seconds=60) == "3"


def test_a_call_stuck_in_native_code_is_killed_and_the_next_gets_a_new_process(worker):
    stuck = worker.call(os.getpid, seconds=60)
    with pytest.raises(TimeoutError):
        worker.call(partial(sum, range(10**15)), seconds=0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(stuck, 0)
    assert worker.call(os.getpid, seconds=60) != stuck


def test_a_crash_names_its_signal(worker):
    with pytest.raises(WorkerLost, match="SIGKILL, perhaps for lack of memory"):
        worker.call(partial(signal.raise_signal, signal.SIGKILL), seconds=60)
    assert worker.call(partial(abs, -2), seconds=60) == 2
