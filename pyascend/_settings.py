"""The platform and thread settings, and their starting values from the environment."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pyascend._cpus import usable_cpus
from pyascend._engine import pool, verdicts
from pyascend._platforms import PLATFORMS, find_platform


def set_platform(name: str) -> None:
    """Choose whose rules apply in this process, by a platform's or a chip's name."""
    verdicts.set_process_platform(name)


def get_platform() -> str:
    """The platform whose rules apply here and now."""
    return PLATFORMS[verdicts.platform_index(None)].name


def use_platform(name: str) -> AbstractContextManager[None]:
    """Choose the platform for a `with` block, in this thread or task only."""
    return _overridden(PLATFORMS.index(find_platform(name)))


@contextmanager
def _overridden(index: int) -> Iterator[None]:
    token = verdicts.PLATFORM_OVERRIDE.set(index)
    try:
        yield
    finally:
        verdicts.PLATFORM_OVERRIDE.reset(token)


def set_num_threads(n: int) -> None:
    """Let a call use up to `n` threads, counting the caller's. More than 256 means 256."""
    threads = operator.index(n)
    if threads < 1:
        raise ValueError(f"the number of threads must be at least 1, not {threads}")
    pool.set_limit(min(threads, pool.MAX_THREADS))


def get_num_threads() -> int:
    """How many threads a call may use."""
    return pool.get_limit()


def read_environment() -> None:
    threads = os.environ.get("PYASCEND_NUM_THREADS", "").strip()
    if threads and not (threads.isdecimal() and int(threads)):
        raise ValueError(f"PYASCEND_NUM_THREADS must be a positive integer, not {threads!r}")
    set_num_threads(int(threads) if threads else usable_cpus())
    if platform := os.environ.get("PYASCEND_PLATFORM"):
        try:
            set_platform(platform)
        except ValueError as error:
            raise ValueError(f"PYASCEND_PLATFORM: {error}") from None
