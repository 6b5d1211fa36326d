"""A real scheduler and two worker processes on loopback, started as a user starts them."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, folder, wait_for, *, torch=True):
        self._wait_for = wait_for
        self.folder, self.workers, self._stack = folder, [], ExitStack()
        self._environment = os.environ | {"OMP_NUM_THREADS": "1"}
        if not torch:
            (folder / "torch.py").write_text("raise ModuleNotFoundError('torch', name='torch')")
            paths = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
            self._environment["PYTHONPATH"] = os.pathsep.join(paths)
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        self._wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]
        self.options = ["--scheduler", self.address]

    def add_workers(self, count):
        from distributed import Client

        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        self.workers += [self._start("worker", self.address, *options) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            self._wait_for(lambda: len(client.nthreads()) == len(self.workers))
        return self

    def kill_a_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def close(self):
        self._stack.close()

    def _start(self, role, *options):
        command = [sys.executable, "-m", "dask", role, *options, *LOOPBACK]
        process = subprocess.Popen(
            command, cwd=self.folder, env=self._environment, stderr=subprocess.DEVNULL
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def start_dask(tmp_path_factory, wait_for):
    pytest.importorskip("distributed")
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            closing(Dask(tmp_path_factory.mktemp("dask"), wait_for, **options))
        )
