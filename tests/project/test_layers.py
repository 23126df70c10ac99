"""Each layer uses only those below it, and the core needs no Python."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyascend

ROOT = Path(__file__).parents[2]
C_LIBRARIES = ["libc", "posix", "codes", "machine", "operands"]
# What the files of each folder may import, as the names that a module's may start with.
LAYERS = {
    "src/kernels": [*C_LIBRARIES, "kernels"],
    "src/core": [*C_LIBRARIES, "kernels", "core"],
    "src/capi": [*C_LIBRARIES, "core", "capi"],
    "src/python": [
        *C_LIBRARIES,
        *("kernels", "core", "pyascend._bindings", "pyascend._rules"),
        *("cython", "cpython", "numpy", "ml_dtypes", *sys.stdlib_module_names),
    ],
    "pyascend/_rules": ["", *sys.stdlib_module_names],  # "" is a relative import
}
FRONT_ENDS = ["acl", "aclnn", "ascendc", "torch", "_cli", "_conform"]


def sources(folder):
    found = sorted((ROOT / folder).rglob("*.p[xy]*"))
    return [path for path in found if path.suffix in (".py", ".pyx", ".pxd", ".pxi")]


def imports(path):
    """Names in full, so that `from pyascend import acl` counts as pyascend.acl."""
    text = re.sub(r'""".*?"""', "", path.read_text("utf-8"), flags=re.S)
    yield from re.findall(r"^ *c?import ([\w.]+)", text, re.M)
    for module, names in re.findall(
        r"^ *from ([\w.]+) c?import (\(.*?\)|[^\n]*)", text, re.M | re.S
    ):
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))


def is_within(name, prefixes):
    return any(f"{name}.".startswith(f"{prefix}.") for prefix in prefixes)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_layer_imports_only_from_below(folder):
    used = {(path.name, name) for path in sources(folder) for name in imports(path)}
    assert used
    assert {pair for pair in used if not is_within(pair[1], LAYERS[folder])} == set()


@pytest.mark.parametrize("folder", ["pyascend/_interop", "pyascend/_calls"])
def test_shared_python_code_imports_no_front_end(folder):
    above = [f"pyascend.{name}" for name in FRONT_ENDS]
    used = {(path.name, name) for path in sources(folder) for name in imports(path)}
    assert used
    assert {pair for pair in used if is_within(pair[1], above)} == set()


@pytest.mark.parametrize("folder", ["src/kernels", "src/core", "src/capi"])
def test_code_without_python_has_nothing_to_run_at_import(folder):
    """The build drops a module's start-up code, so such a statement would silently not run."""
    for path in sources(folder):
        text = re.sub(r'""".*?"""', "", path.read_text("utf-8"), flags=re.S)
        for line in re.findall(r"^[^\s#)].*", text, re.M):
            assert re.match(r"(cdef|ctypedef|cimport|include|from \S+ cimport) ", line), (
                path,
                line,
            )
            assert not re.match(r"cdef [^(#\"]*=", line), (path, line)


@pytest.mark.native
@pytest.mark.subprocess
def test_the_libraries_refer_to_nothing_in_python():
    libraries = sorted((pyascend.get_toolkit_path() / "lib64").glob("*.so"))
    assert "libpyascend_core.so" in [library.name for library in libraries]
    listing = subprocess.check_output(["readelf", "-W", "-d", "--dyn-syms", *libraries], text=True)
    assert "pthread_create" in listing
    assert not re.findall(r"libpython|\b_?Py[A-Z_]\w+", listing)
