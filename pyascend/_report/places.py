"""Source lines, and the patterns by which a user ignores some of them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file if self.file.isprintable() else repr(self.file)}:{self.line}"


def _spell_out(pattern: object) -> str:
    """As a pattern for files that means the same from any working folder."""
    text = os.fspath(pattern) if isinstance(pattern, os.PathLike) else pattern
    if not isinstance(text, str):
        raise TypeError(f"a pattern to ignore must be a str, not {type(text).__name__}")
    if not _split(text)[0]:
        raise ValueError(f"the pattern {text!r} names no file; write FILE or FILE:LINE")
    if os.path.isdir(text):
        # Only that folder: "lib/" would otherwise match all of /usr/lib.
        return os.path.join(glob.escape(os.path.abspath(text)), "*")
    if text.endswith("/"):
        text += "*"
    return os.path.abspath(text) if text.startswith("../") else os.path.normpath(text)


def _split(text: str) -> tuple[str, int | None]:
    with_line = re.fullmatch(r"(.*):([0-9]+)", text, re.DOTALL)
    return (with_line[1], int(with_line[2])) if with_line else (text, None)


class Patterns:
    """Shell patterns for files, each with an optional `:LINE`; or folders."""

    def __init__(self, patterns: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]) -> None:
        if isinstance(patterns, str | os.PathLike):
            patterns = [patterns]
        self.texts = [_spell_out(pattern) for pattern in patterns]
        self._parts = [_split(text) for text in self.texts]

    def match(self, *places: Place | None) -> bool:
        """A relative pattern may match the end of a path, from any folder on."""
        return any(
            line in (None, place.line) and _matches(place.file, files)
            for files, line in self._parts
            for place in places
            if place is not None
        )


@lru_cache(maxsize=4096)
def _matches(file: str, pattern: str) -> bool:
    path = os.path.abspath(file)
    # The "lib" in an installed package's path is Python's own, and no user means it.
    own_part = re.sub(r"/lib(64)?(?=/python[0-9])", "", path)
    return fnmatchcase(path, pattern) or fnmatchcase(own_part, f"*/{pattern}")
