"""Finds the source lines behind a call, and matches them against the patterns to ignore."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePath
from types import FrameType
from typing import NamedTuple

import torch

# The code that torch generates has no module, but a file name that starts with one of these.
_GENERATED_CODE = ("<eval_with_key>", os.path.dirname(torch.__file__) + os.sep)
_STANDARD_LIBRARY = ("<frozen ", sysconfig.get_path("stdlib") + os.sep)


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file if self.file.isprintable() else repr(self.file)}:{self.line}"


def place_of(frame: FrameType) -> Place:
    return Place(frame.f_code.co_filename, frame.f_lineno)


def _is_torch_or_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("torch", "pyascend") or frame.f_code.co_filename.startswith(_GENERATED_CODE)


@lru_cache(maxsize=1024)
def is_installed(file: str) -> bool:
    """Whether it is in site-packages or the standard library."""
    folders = PurePath(file).parts
    in_packages = "site-packages" in folders or "dist-packages" in folders
    return in_packages or file.startswith(_STANDARD_LIBRARY)


def is_users_code(frame: FrameType) -> bool:
    return not (is_installed(frame.f_code.co_filename) or _is_torch_or_ours(frame))


def calling_frame() -> FrameType:
    """The innermost frame outside torch and pyascend."""
    frame = sys._getframe(1)
    while frame.f_back is not None and _is_torch_or_ours(frame):
        frame = frame.f_back
    return frame


def launching_frame() -> FrameType:
    """The calling frame, or its caller if that went through `subprocess`."""
    frame = calling_frame()
    while frame.f_globals.get("__name__") == "subprocess" and frame.f_back is not None:
        frame = frame.f_back
    return frame


def users_place(frame: FrameType | None) -> Place | None:
    """The innermost line of the user's own code, from this frame outwards."""
    # Beyond the audit command there is only the script that launched it.
    while frame is not None and frame.f_globals.get("__name__") != "pyascend._cli.script":
        if is_users_code(frame):
            return place_of(frame)
        frame = frame.f_back
    return None


class Patterns:
    """Shell patterns for files, each with an optional `:LINE`."""

    def __init__(self, patterns: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> None:
        if isinstance(patterns, str | os.PathLike):
            patterns = [patterns]
        self._patterns = [self._parse(pattern) for pattern in patterns]

    @staticmethod
    def _parse(pattern: object) -> tuple[str, int | None]:
        text = os.fspath(pattern) if isinstance(pattern, os.PathLike) else pattern
        if not isinstance(text, str):
            raise TypeError(f"a pattern to ignore must be a str, not {type(text).__name__}")
        with_line = re.fullmatch(r"(.*):([0-9]+)", text, re.DOTALL)
        files, line = (with_line[1], int(with_line[2])) if with_line else (text, None)
        if not files:
            raise ValueError(f"the pattern {text!r} names no file; write FILE or FILE:LINE")
        return files.removeprefix("./"), line

    def match(self, *places: Place | None) -> bool:
        """A relative pattern may match the end of a path, from any folder on."""
        return any(
            line in (None, place.line)
            and (fnmatchcase(place.file, files) or fnmatchcase(place.file, f"*/{files}"))
            for files, line in self._patterns
            for place in places
            if place is not None
        )
