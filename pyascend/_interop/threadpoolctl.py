"""Lets threadpoolctl see and limit the pool, where it is installed."""

from __future__ import annotations

from pyascend._settings import get_num_threads, set_num_threads


def register(version: str) -> None:
    try:
        from threadpoolctl import LibController, register
    except ImportError:  # not installed, or older than 3.2
        return

    class PyascendController(LibController):  # type: ignore[misc]
        user_api = internal_api = "pyascend"
        filename_prefixes = ("libpyascend_core",)
        check_symbols = ("pyascend_thread_limit",)

        def get_num_threads(self) -> int:
            return get_num_threads()

        def set_num_threads(self, num_threads: int) -> None:
            set_num_threads(max(1, num_threads))

        def get_version(self) -> str:
            return version

    register(PyascendController)
