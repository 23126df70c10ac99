"""Notices what a program does without any aten call, and tells the open modes of it."""

from __future__ import annotations

import inspect
import os
import re
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.pool import Pool
from multiprocessing.process import BaseProcess
from multiprocessing.queues import Queue
from pathlib import Path
from typing import Any
from weakref import WeakSet

import torch

from pyascend.torch._audit.frames import is_called_by
from pyascend.torch._audit.interceptor import open_modes
from pyascend.torch._audit.threads import POOL_METHODS, Function

# ---- Child processes ----

_PYTHON = re.compile(r"python[0-9.t]*|torchrun|pytest|.*\.py")


def _words(text: str) -> list[str]:
    return re.findall(r"[\w./+-]+", text)


def _names_python(words: list[str]) -> bool:
    return any(_PYTHON.fullmatch(os.path.basename(word)) for word in words)


def _script_text(word: str) -> str:
    """If the word names a shell script or any other that can be run."""
    path = word if word.endswith(".sh") else shutil.which(word)
    if path and os.path.isfile(path):
        with suppress(OSError), Path(path).open("rb") as file:
            start = file.read(1 << 16)
            if start.startswith(b"#!") or word.endswith(".sh"):
                return os.fsdecode(start)
    return ""


def _may_run_python(*arguments: Any) -> bool:
    commands = (x for x in arguments if isinstance(x, str | bytes | os.PathLike | list | tuple))
    words = _words(" ".join(map(str, commands)))
    return _names_python(words) or any(_names_python(_words(_script_text(x))) for x in words)


def _use_process(use: Function, /, *args: Any, **kwargs: Any) -> Any:
    # A DataLoader's workers run on the CPU beside an NPU too. `platform` asks `file` about Python.
    for mode in open_modes():
        if not (mode.follows_children or is_called_by("torch.utils.data", "platform")):
            mode.note_unseen("a child process, which only `python -m pyascend audit` follows")
    return use(*args, **kwargs)


def _run_command(run: Function, /, *args: Any, **kwargs: Any) -> Any:
    if open_modes() and _may_run_python(*args, kwargs.get("args"), kwargs.get("executable")):
        return _use_process(run, *args, **kwargs)
    return run(*args, **kwargs)


# ---- Autocast ----

# For a missing GPU torch switches it off too, and keeps no trace of what was asked for.
_switched_off_as_asked: WeakSet[Any] = WeakSet()


def _make_autocast(make: Function, autocast: Any, /, *args: Any, **kwargs: Any) -> None:
    make(autocast, *args, **kwargs)
    if not inspect.signature(make).bind(autocast, *args, **kwargs).arguments.get("enabled", True):
        _switched_off_as_asked.add(autocast)


def _enter_autocast(enter: Function, autocast: Any) -> Any:
    if autocast.device != "cpu" and autocast not in _switched_off_as_asked:
        for mode in open_modes():
            mode.note_unseen(
                f"autocast for {autocast.device!r} does nothing on the CPU, so its calls in "
                f'{autocast.fast_dtype} were not made. Use torch.autocast("cpu", '
                f"{autocast.fast_dtype})"
            )
    return enter(autocast)


def is_in_idle_autocast() -> bool:
    """Whether this thread is already inside an autocast, though the CPU's is off."""
    torch.autocast_increment_nesting()
    return bool(torch.autocast_decrement_nesting()) and not torch.is_autocast_enabled("cpu")


# ---- Reads of a tensor's values ----


def _read_values(read: Function, /, *args: Any, **kwargs: Any) -> Any:
    for mode in open_modes():
        mode.note_host_read(read.__name__, args[0])
    return read(*args, **kwargs)


WRAPPERS: list[tuple[object, str, Function]] = [
    (BaseProcess, "start", _use_process),
    (os, "fork", _use_process),
    # These give work to processes that may be older than the block.
    (ProcessPoolExecutor, "submit", _use_process),
    (Queue, "put", _use_process),
    *((Pool, name, _use_process) for name in POOL_METHODS),
    (subprocess.Popen, "__init__", _run_command),
    *((os, name, _run_command) for name in ("system", "posix_spawn", "posix_spawnp")),
    (torch.autocast, "__init__", _make_autocast),
    (torch.autocast, "__enter__", _enter_autocast),
    (torch.Tensor, "tolist", _read_values),
    (torch.Tensor, "numpy", _read_values),
]
