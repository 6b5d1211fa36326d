"""How many cores this process may really use."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The least of the CPU affinity, a container's quota and OMP_NUM_THREADS."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        limits.append(int(asked))
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if all((_CGROUP / name).exists() for name in names):
            quota, period = " ".join((_CGROUP / name).read_text() for name in names).split()
            if quota.isdigit():
                limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))
