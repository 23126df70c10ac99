"""How many CPUs this process may use: its affinity, capped by its container's quota."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator


def _words(*path: str) -> list[str]:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read().split()
    except OSError:
        return []


def _cgroup_folders(root: str) -> Iterator[str]:
    """Ours and its ancestors, since a quota on any of them binds us."""
    for line in _words(root, "proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        parts = [part for part in path.split("/") if part]
        for depth in range(len(parts) + 1):
            yield os.path.join(root, "sys/fs/cgroup", controllers and "cpu", *parts[:depth])


def _quotas(root: str) -> Iterator[int]:
    for folder in _cgroup_folders(root):
        version_1 = _words(folder, "cpu.cfs_quota_us") + _words(folder, "cpu.cfs_period_us")
        limit = _words(folder, "cpu.max") or version_1
        if len(limit) == 2 and all(word.isdecimal() and int(word) for word in limit):
            yield math.ceil(int(limit[0]) / int(limit[1]))


def usable_cpus(root: str = "/") -> int:
    return min([len(os.sched_getaffinity(0)), *_quotas(root)])
