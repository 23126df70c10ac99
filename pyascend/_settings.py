"""The settings, and their starting values from the environment."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from pyascend._bindings import settings
from pyascend._errors import shown
from pyascend._rules.platforms import PLATFORMS, find_platform


def set_platform(name: str) -> None:
    """Choose whose rules apply in this process, by a platform's or a chip's name."""
    settings.set_process_platform(name)


def get_platform() -> str:
    """The platform whose rules apply here and now."""
    return PLATFORMS[settings.platform_index(None)].name


def use_platform(name: str) -> AbstractContextManager[None]:
    """Choose the platform for a `with` block, in this thread or task only."""
    return _overridden(PLATFORMS.index(find_platform(name)))


@contextmanager
def _overridden(index: int) -> Iterator[None]:
    token = settings.PLATFORM_OVERRIDE.set(index)
    try:
        yield
    finally:
        settings.PLATFORM_OVERRIDE.reset(token)


def set_num_threads(n: int) -> None:
    """Let a call use up to `n` threads, counting the caller's. More than 256 means 256."""
    threads = operator.index(n)
    if threads < 1:
        raise ValueError(f"the number of threads must be at least 1, not {shown(threads)}")
    settings.set_threads(threads)


def get_num_threads() -> int:
    """How many threads a call may use."""
    return settings.get_threads()


def get_isa() -> str:
    """The instruction set in use: "baseline", "avx2" or "avx512". $PYASCEND_ISA caps it."""
    return settings.get_isa()


def read_environment() -> None:
    threads = os.environ.get("PYASCEND_NUM_THREADS", "").strip()
    if threads and not (threads.isdecimal() and int(threads)):
        raise ValueError(f"PYASCEND_NUM_THREADS must be a positive integer, not {threads!r}")
    if threads:
        set_num_threads(int(threads))
    if (isa := os.environ.get("PYASCEND_ISA")) and not settings.limit_isa(os.fsencode(isa)):
        known = ", ".join(settings.isa_names(supported_only=False))
        raise ValueError(f"unknown ISA {isa!r} in PYASCEND_ISA; use one of {known}")
    if platform := os.environ.get("PYASCEND_PLATFORM"):
        try:
            set_platform(platform)
        except ValueError as error:
            raise ValueError(f"PYASCEND_PLATFORM: {error}") from None
