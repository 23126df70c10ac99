"""Finds the source lines behind a call."""

from __future__ import annotations

import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from types import FrameType

import torch

import pyascend
from pyascend._report.places import Place

# The code that torch generates has no module, but its file's name starts with one of these too.
_TORCH_AND_OURS = (
    "<eval_with_key>",
    *(folder + os.sep for folder in (*torch.__path__, *pyascend.__path__)),
)
_STANDARD_LIBRARY = ("<frozen ", sysconfig.get_path("stdlib") + os.sep)
_BELOW_THE_USER = sys.stdlib_module_names | {"torch", "pyascend"}


class _ThreadsOrigin(threading.local):
    place: Place | None = None  # the user's line that started this thread, or gave it its task


threads_origin = _ThreadsOrigin()


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def place_of(frame: FrameType) -> Place:
    return Place(frame.f_code.co_filename, frame.f_lineno)


@lru_cache(maxsize=1024)
def _is_installed(file: str) -> bool:
    # A tool such as pytest is launched by a script in the environment's bin.
    is_launcher = os.path.dirname(file) == sysconfig.get_path("scripts")
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file).parts)
    return is_launcher or in_packages or file.startswith(_STANDARD_LIBRARY + _TORCH_AND_OURS)


def is_users_code(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if file == "<string>":  # made by a namedtuple or a dataclass, unless it is `python -c`
        return module_of(frame) == "__main__"
    return not _is_installed(file)


def calling_frame() -> FrameType:
    """The innermost frame outside torch and pyascend."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_TORCH_AND_OURS):
        frame = frame.f_back
    return frame


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def users_place(frame: FrameType) -> Place | None:
    """The innermost line of the user's own code, from this frame of this thread outwards."""
    own = next(filter(is_users_code, outwards(frame)), None)
    return threads_origin.place if own is None else place_of(own)


def is_called_by(*packages: str) -> bool:
    """Whether one of these packages of torch or Python is making the present call for its user."""
    prefixes = tuple(f"{package}." for package in packages)
    for frame in outwards(sys._getframe(1)):
        module = module_of(frame)
        if f"{module}.".startswith(prefixes):
            return True
        if module.partition(".")[0] not in _BELOW_THE_USER:
            break
    return False
