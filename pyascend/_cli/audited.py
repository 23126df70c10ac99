"""Starts an audit in each process of a supervised program, and sends its events to supervisor.py.

It is the hook that startup/sitecustomize.py calls.
"""

from __future__ import annotations

import atexit
import json
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from socket import AF_UNIX, SOCK_DGRAM, socket
from types import TracebackType
from typing import Any

from pyascend._cli.processes import Process, read_process
from pyascend._report.events import Event
from pyascend._report.places import Patterns, Place
from pyascend._report.report import find_chips

VARIABLE = "PYASCEND_AUDIT"  # the audit's options and the supervisor's address, as JSON
_settings: dict[str, Any] = {}  # from that variable

# What Python and torch say when a program asks for torch_npu, an NPU or CUDA, and there is none.
_NO_DEVICE = re.compile(
    r"No module named 'torch[_.]npu|(has no attribute|import name) 'npu'|device string: npu"
    r"|not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|deserialize object on a CUDA device"
    r"|has no attribute '_cuda_|from the 'CUDA' backend|not linked with support for cuda"
    r"|without ATen_cuda|requires CUDA support|dummy base class|Cannot access accelerator device"
    r"|CUDA driver version is insufficient|unsupported autocast device_type 'npu"
)


def _send(message: Event | Process) -> None:
    # A socket that stayed open could be closed by the program, and its number go to a file.
    with socket(AF_UNIX, SOCK_DGRAM) as outbox:
        outbox.setblocking(True)
        with suppress(FileNotFoundError, ConnectionError):  # the audit is over
            outbox.sendto(pickle.dumps(message), _settings["inbox"])


def _is_missing_device(error: BaseException) -> bool:
    """Whether the error, or the one that it was raised from, is for want of a device."""
    if isinstance(error, AssertionError) and error.__traceback__ is not None:
        line = traceback.extract_tb(error.__traceback__)[-1].line or ""
        if line.startswith("assert torch.cuda.is_available()"):
            return True
    errors = [error] if error.__cause__ is None else [error, error.__cause__]
    return any(_NO_DEVICE.search("".join(traceback.format_exception_only(x))) for x in errors)


def _print_exception(
    print_usual: Callable[..., object],
    kind: type[BaseException],
    error: BaseException,
    frames: TracebackType | None,
) -> None:
    from pyascend.torch._audit.frames import is_users_code

    if not _is_missing_device(error):
        print_usual(kind, error, frames)
        return
    # A frame in a traceback has run on, so its own line number may be a later one.
    own = [Place(f.f_code.co_filename, n) for f, n in traceback.walk_tb(frames) if is_users_code(f)]
    print(
        f"pyascend audit: {own[-1] if own else 'the program'} asks for torch_npu, an NPU or CUDA, "
        "but the audit needs none: run it on the CPU, by leaving out `import torch_npu` and using "
        '"cpu" as the device.',
        file=sys.stderr,
    )


def before_torch(environment: dict[str, str]) -> None:
    _settings.update(json.loads(environment[VARIABLE]))
    _send(read_process(os.getpid()))  # which tells the supervisor that this process is audited


def after_torch() -> None:
    from torch.utils.data import get_worker_info

    from pyascend.torch._audit.auditor import Auditor, audit_process

    def record(event: Event) -> None:
        if get_worker_info() is None:  # a DataLoader's workers run on the CPU beside an NPU too
            _send(event)

    chips, ignored = find_chips(_settings["platforms"]), Patterns(_settings["ignore"])
    until_exit = ExitStack()
    until_exit.enter_context(audit_process(Auditor(chips, ignored, _settings["capture"], record)))
    atexit.register(until_exit.close)
    sys.excepthook = partial(_print_exception, sys.excepthook)
