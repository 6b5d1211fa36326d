"""Kill a retraining job at many points, and keep what each kill left. Run by test_faults.py.

The argument is a project's folder; trial N works in a copy named N beside it. Each is a fork of
this process, so the libraries are imported only once.
"""

import os
import shutil
import signal
import sys
from pathlib import Path

from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.run import run_job

WRITES = {"write", "fsync", "replace", "__exit__"}
WRITERS = ("atomic.py", "archive.py")


def trial(source, name, on_event):
    [job] = load_jobs(shutil.copytree(source, source.with_name(name)) / "jobs.toml").jobs

    def profile(frame, event, function):
        if event == "c_call":
            file = Path(frame.f_code.co_filename).name
            if function.__name__ == "run_backward":
                on_event("training")
            elif function.__name__ in ("replace", "rename") and function.__module__ == "posix":
                on_event("rename")
            elif file in WRITERS and function.__name__ in WRITES | {"execute"}:
                on_event(function.__name__)

    sys.setprofile(profile)
    outcome = run_job(job, Request(retrain=True))
    sys.setprofile(None)
    assert outcome.exit_code == 0, outcome.reason


def killed_trial(source, point):
    number, events = (signal.SIGKILL, signal.SIGTERM)[point % 2], iter(range(point + 1))

    def on_event(kind):
        if next(events) == point:
            os.kill(os.getpid(), number)

    if not (child := os.fork()):
        try:
            trial(source, str(point), on_event)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -number


if __name__ == "__main__":
    source, kinds = Path(sys.argv[1]), []
    trial(source, "whole", kinds.append)
    for point, kind in enumerate(kinds):
        killed_trial(source, point)
        print(point, kind, flush=True)
