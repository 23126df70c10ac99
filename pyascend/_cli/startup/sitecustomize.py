"""Calls a hook around this process's import of torch. See `Program.environment` in ../script.py.

Every Python that such a program starts imports this file first. That may be another Python than
pyascend's, and may never use torch, so this file imports little and changes nothing else.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_PATH_AT_START = sys.path.copy()  # Python adds the script's folder later
_ENVIRONMENT_AT_START = dict(os.environ)  # a program may clear it before it imports torch
_HOOK = os.environ.get("PYASCEND_TORCH_HOOK")


@contextmanager
def _standard_library_first() -> Iterator[None]:
    """The hook loads more than torch does, and a script may have a profile.py beside it."""
    added = [folder for folder in sys.path if folder not in _PATH_AT_START]
    namesakes = {
        name: spec.origin
        for name in sys.stdlib_module_names
        if (spec := PathFinder.find_spec(name, added)) and spec.has_location
    }
    own = {
        name: sys.modules.pop(name)
        for name, file in namesakes.items()
        if getattr(sys.modules.get(name), "__file__", None) == file
    }
    path, loaded = sys.path, set(sys.modules)
    sys.path = _PATH_AT_START + added
    try:
        yield
    finally:
        sys.path = path
        for name in namesakes.keys() - loaded:
            sys.modules.pop(name, None)
        sys.modules.update(own)


class _TorchFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "torch_npu" and "torch" not in sys.modules:
            import_module("torch")  # as it would itself, if it is installed
        if name != "torch" or not _HOOK:
            return None
        specs = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None:
            return spec
        execute, hook_name = spec.loader.exec_module, _HOOK

        def execute_with_hook(torch: ModuleType) -> None:
            sys.meta_path.remove(self)
            try:
                hook = import_module(hook_name)
            except ImportError:  # this Python has no pyascend
                return execute(torch)
            hook.before_torch(_ENVIRONMENT_AT_START)
            execute(torch)
            with _standard_library_first():
                hook.after_torch()

        spec.loader.exec_module = execute_with_hook  # type: ignore[method-assign, assignment]
        return spec


sys.meta_path.insert(0, _TorchFinder())

# Run the sitecustomize that this one hides, if there is one.
if PathFinder.find_spec("sitecustomize"):
    _this_module = sys.modules.pop("sitecustomize")
    import_module("sitecustomize")
