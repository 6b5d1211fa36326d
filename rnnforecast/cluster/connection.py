"""A Dask cluster as a `map`: tasks go out, and results, notices and errors come back."""

from __future__ import annotations

import logging
import pickle
import queue
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from rnnforecast import __version__
from rnnforecast.core.threads import machine_cores
from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.extras import require
from rnnforecast.notices import Notice, collected, notify
from rnnforecast.settings.cluster import LOCAL

if TYPE_CHECKING:
    from distributed import Client, Future

    from rnnforecast.evaluation.backtest import Mapper

T = TypeVar("T")
R = TypeVar("R")

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 300  # long enough for a cluster that starts them on demand
_SECONDS_BETWEEN_CHECKS = 2
_INSTALL = f"Install rnnforecast {__version__} on the scheduler and on every worker."


class Cluster:
    """Called like `map`. A task whose worker dies is run again, so it must be safe to repeat."""

    def __init__(self, client: Client, name: str) -> None:
        self._client, self._name = client, name

    def __call__(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        early: dict[int, R] = {}
        wanted = 0
        for index, result in self.as_completed(function, items):
            early[index] = result
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1

    def as_completed(
        self, function: Callable[[T], R], items: Iterable[T]
    ) -> Iterator[tuple[int, R]]:
        """Each item's index with its result, as soon as there is one."""
        from cloudpickle import dumps

        done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        with self._explained():
            # As bytes, so that Dask looks for no keys in them. As a task and not scattered, so
            # that the function is sent once and yet outlives the worker that holds it.
            shared = self._client.submit(bytes, dumps(function), pure=False)
            packed = [dumps(item) for item in items]
            futures = self._client.map(_run, packed, task=shared, version=__version__, pure=False)
        waiting = {future.key: (index, future) for index, future in enumerate(futures)}
        for future in futures:
            future.add_done_callback(done.put)
        try:
            while waiting:
                with self._explained():
                    index, future = waiting.pop(self._next(done).key)
                    result, notices = future.result()
                    future.release()
                for notice in notices:
                    notice.tell()
                yield index, result
        finally:
            for _, future in waiting.values():
                future.release()

    @property
    def slots(self) -> int:
        with self._explained():
            return sum(self._client.nthreads().values())

    def _next(self, done: queue.SimpleQueue[Future]) -> Future:
        last_with_workers = time.monotonic()
        while True:
            try:
                return done.get(timeout=_SECONDS_BETWEEN_CHECKS)
            except queue.Empty:
                pass
            if self.slots:
                last_with_workers = time.monotonic()
            elif time.monotonic() - last_with_workers < SECONDS_WITHOUT_WORKERS:
                notify("no-workers", f"Waiting for workers to join {self._name}.")
            else:
                raise RnnForecastError(
                    f"{self._name} has had no workers for {SECONDS_WITHOUT_WORKERS} seconds. "
                    "Start some with `dask worker`, and run again."
                )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except KilledWorker:
            raise RnnForecastError(
                "One task killed each worker that tried it, most likely for lack of memory. Give "
                "the workers more, or lower --partition-rows. The workers' logs have the cause."
            ) from None
        except ModuleNotFoundError as error:
            raise InputError(f"A worker of {self._name} lacks {error.name}. {_INSTALL}") from None
        except Exception as error:
            is_cut_off = isinstance(error, CancelledError | CommClosedError)
            if self._client.status == "running" and not is_cut_off:
                raise
            raise RnnForecastError(
                f"The connection to {self._name} was lost. Check the scheduler, and run again."
            ) from None


@contextmanager
def connected(scheduler: str) -> Iterator[Cluster]:
    """Join the cluster at an address, or start one on this machine for the length of the block."""
    distributed, dask = require("distributed", extra="dask"), require("dask", extra="dask")
    logger = logging.getLogger("distributed")
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)  # What goes wrong is reported as our own error.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"})
        )
        target = stack.enter_context(_local_cluster()) if scheduler == LOCAL else scheduler
        try:
            if scheduler != LOCAL:
                _check_scheduler(scheduler)
            client = distributed.Client(target, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            cause = "no Dask scheduler answers there" if isinstance(error, OSError) else error
            raise InputError(
                f"Cannot join --scheduler {scheduler}: {cause}. Check the address and that "
                f"`dask scheduler` is running, or use --scheduler {LOCAL}."
            ) from None
        name = "the local cluster" if scheduler == LOCAL else f"the cluster at {scheduler}"
        yield Cluster(stack.enter_context(client), name)


@contextmanager
def task_map(scheduler: str | None) -> Iterator[Mapper]:
    """The cluster's `map`, or Python's own where there is no scheduler."""
    if scheduler is None:
        yield map
        return
    with connected(scheduler) as cluster:
        yield cluster


def slots(run: Mapper) -> int:
    """How many items a `task_map` works on at once."""
    return max(run.slots, 1) if isinstance(run, Cluster) else 1


def is_abandoned() -> bool:
    """Within a task: whether its result is no longer wanted, as when its client has died."""
    from distributed import get_worker

    worker = get_worker()
    return worker.state.tasks[worker.get_current_task()].state == "cancelled"


def _check_scheduler(address: str) -> None:
    """A client's own timeout ends once a port accepts it, and then it waits for ever."""
    import asyncio

    from distributed import Security, rpc

    async def ask() -> None:
        arguments = Security().get_connection_args("client")
        async with (
            asyncio.timeout(SECONDS_TO_CONNECT),
            rpc(address, connection_args=arguments) as to,
        ):
            if (await to.identity()).get("type") != "Scheduler":
                raise ConnectionError

    with ThreadPoolExecutor(1) as thread:  # In a notebook, this thread has an event loop already.
        thread.submit(asyncio.run, ask()).result()


@contextmanager
def _local_cluster() -> Iterator[Any]:
    from distributed import LocalCluster

    # A spawned worker runs the main script again, which without a main guard starts another
    # cluster. Ours need nothing from it, so it is out of sight while any may start.
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        with LocalCluster(
            host="127.0.0.1",
            n_workers=machine_cores(),
            threads_per_worker=1,
            dashboard_address=None,
            # Even with no dashboard the scheduler serves its health, and would take port 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster:
            yield cluster
    finally:
        sys.modules["__main__"] = main


def _run(item: bytes, *, task: bytes, version: str) -> tuple[Any, list[Notice]]:
    if version != __version__:
        raise InputError(
            f"A worker has rnnforecast {__version__}, and this machine has {version}. "
            "Install the same version on both."
        )
    with collected(forward=False) as notices:
        return pickle.loads(task)(pickle.loads(item)), notices
