"""Finds the C interface's headers and libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyascend._bindings import settings

if TYPE_CHECKING:
    from pathlib import Path


def get_toolkit_path() -> Path:
    """The folder that holds `include/` and `lib64/` for C and C++, as $ASCEND_HOME_PATH does."""
    from pathlib import Path  # not at start-up, which it would lengthen

    # It is installed beside the compiled modules. In a checkout, this file is elsewhere.
    return Path(settings.__file__).absolute().parents[1] / "_toolkit"
