"""How many cores this process may really use."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """For the threads of one process: `machine_cores`, or OMP_NUM_THREADS if that is less."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(machine_cores(), int(asked))) if asked.isdigit() else machine_cores()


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
