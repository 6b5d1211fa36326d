"""How many cores this process may really use, and which threads get them."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """For the threads of one process: `machine_cores`, or OMP_NUM_THREADS if that is less."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(machine_cores(), int(asked))) if asked.isdigit() else machine_cores()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads spin after each product, on cores that our threads or torch's need."""
    with _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    """Found once, as the search takes longer than a small batch."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def machine_cores() -> int:
    """The lesser of the CPU affinity and a container's quota."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if all((_CGROUP / name).exists() for name in names):
            quota, period = " ".join((_CGROUP / name).read_text() for name in names).split()
            if quota.isdigit():
                limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))
