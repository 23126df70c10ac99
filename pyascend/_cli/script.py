"""Runs a script or a module inside this process, as `python` would run it."""

from __future__ import annotations

import builtins
import importlib.util
import os
import re
import runpy
import sys
import threading
import traceback
import types
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

from pyascend._cli import UsageError

# What Python and torch say when a program asks for torch_npu, an NPU or CUDA, and there is none.
_NO_DEVICE = re.compile(
    r"No module named 'torch[_.]npu|(has no attribute|import name) 'npu'|device string: npu"
    r"|not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|deserialize object on a CUDA device"
    r"|has no attribute '_cuda_|from the 'CUDA' backend|not linked with support for cuda"
    r"|without ATen_cuda|requires CUDA support|dummy base class|Cannot access accelerator device"
    r"|CUDA driver version is insufficient"
)


def _forget_namesakes(folder: str) -> None:
    """Or a module that torch has loaded would hide the script's own module of that name."""
    namesakes = set()
    for name in sys.modules.keys() - {"__main__", "pyascend", "torch"}:
        own = None if "." in name else PathFinder.find_spec(name, [folder])
        if own is not None and own.has_location:
            loaded = getattr(sys.modules[name], "__spec__", None)
            # Built-in and frozen modules have no location, and come first under `python` too.
            if loaded is not None and loaded.has_location and loaded.origin != own.origin:
                namesakes.add(name)
    for name in [name for name in sys.modules if name.partition(".")[0] in namesakes]:
        del sys.modules[name]


def _is_missing_device(error: BaseException) -> bool:
    """Whether the error, or the one that it was raised from, is for want of a device."""
    if isinstance(error, AssertionError):
        line = traceback.extract_tb(error.__traceback__)[-1].line or ""
        if line.startswith("assert torch.cuda.is_available()"):
            return True
    errors = [error] if error.__cause__ is None else [error, error.__cause__]
    return any(_NO_DEVICE.search("".join(traceback.format_exception_only(x))) for x in errors)


def _word_missing_device(error: BaseException) -> str:
    from pyascend.torch._audit.places import Place, is_users_code

    frames = list(traceback.walk_tb(error.__traceback__))
    # A frame in a traceback has run on, so its own line number may be a later one.
    own = [Place(f.f_code.co_filename, n) for f, n in frames if is_users_code(f)]
    where = own[-1] if own else "the program"
    return (
        f"pyascend audit: {where} asks for torch_npu, an NPU or CUDA, but the audit needs none: "
        'run it on the CPU, by leaving out `import torch_npu` and using "cpu" as the device.'
    )


def _wait_for_threads(older: list[threading.Thread]) -> None:
    """A program is not over until its threads are."""
    if any(not thread.daemon and thread not in older for thread in threading.enumerate()):
        # Python calls this as it exits. Unlike join(), it also tells the pools' workers to stop.
        threading._shutdown()  # type: ignore[attr-defined]


class Program:
    """`argv` starts with the script's path, or with the module's name."""

    def __init__(self, argv: list[str], *, is_module: bool) -> None:
        self.argv, self.is_module = argv, is_module
        self.source = b"" if is_module else Path(argv[0]).read_bytes()

    def become_main(self) -> None:
        """Sets up what `python` does. runpy would undo it before the program's exit handlers."""
        main = types.ModuleType("__main__")
        vars(main).update(__builtins__=builtins, __annotations__={})
        folder = os.getcwd()
        if not self.is_module:
            path = Path(self.argv[0])
            loader = SourceFileLoader("__main__", str(path.absolute()))
            vars(main).update(__file__=loader.path, __loader__=loader, __cached__=None)
            folder = str(path.resolve().parent)
        sys.modules["__main__"], sys.argv = main, self.argv.copy()
        if not sys.flags.safe_path:
            sys.path[0] = folder
            _forget_namesakes(folder)
        package = self.argv[0].partition(".")[0]
        if self.is_module and not (package and importlib.util.find_spec(package)):
            raise UsageError(f"no module named {self.argv[0]!r}")

    def _execute(self) -> None:
        if self.is_module:
            runpy._run_module_as_main(self.argv[0])  # type: ignore[attr-defined]
        else:
            main = sys.modules["__main__"]
            exec(compile(self.source, str(main.__file__), "exec", dont_inherit=True), vars(main))

    def _exit_status(self) -> int:
        try:
            self._execute()
        except SystemExit as request:
            if request.code is None or isinstance(request.code, int):
                return (request.code or 0) % 256  # all that the system keeps of it
            print(request.code, file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if _is_missing_device(error):
                print(_word_missing_device(error), file=sys.stderr)
                return 1
            frames = error.__traceback__
            while frames is not None and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next  # the traceback starts at the program's own frame
            sys.excepthook(type(error), error.with_traceback(frames), frames)
            return 1
        return 0

    def run(self) -> int:
        """Returns the exit status that `python` would give."""
        older_threads = threading.enumerate()
        status = self._exit_status()
        _wait_for_threads(older_threads)
        return status
