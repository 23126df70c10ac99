"""Each layer uses only those below it, and the core needs no Python."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyascend
from pyascend._rules.aclnn_forms import FORMS
from pyascend._rules.operators import OPERATORS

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
NAMED_TUPLE_METHODS = ("_asdict", "_fields", "_make", "_replace")
# The modules and packages of pyascend, from the bottom up. Each imports only from earlier lines.
PYTHON_LAYERS = [
    ["_build", "_rules", "_namespace"],
    ["_bindings", "_errors", "_report"],
    ["_dtypes", "_settings", "_shapes"],
    ["_interop"],
    ["_accelerate", "_calls", "acl", "ascendc"],
    ["_tables", "aclnn"],
    ["_verdict"],
    ["_conform", "_explain", "torch"],
    ["__init__"],
    ["_cli"],
    ["__main__"],
]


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


def test_every_python_package_imports_only_from_below():
    levels = {name: level for level, names in enumerate(PYTHON_LAYERS) for name in names}
    owners = {path: path.relative_to(ROOT / "pyascend").parts[0] for path in sources("pyascend")}
    assert {owner.removesuffix(".py") for owner in owners.values()} | {"_bindings"} == set(levels)
    upward = set()
    for path, owner in owners.items():
        owner = owner.removesuffix(".py")
        for name in imports(path):
            # A name that is no module's is a public one, which the front ends may use as users do.
            used = name.split(".")[1] if name.startswith("pyascend.") else None
            if used in levels and used != owner and levels[used] >= levels[owner]:
                upward.add((str(path.relative_to(ROOT)), used))
    assert upward == set()


@pytest.mark.parametrize("folder", ["pyascend/_verdict", "pyascend/_conform", "pyascend/_calls"])
def test_no_private_attribute_of_another_object_is_read(folder):
    for path in sources(folder):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and re.match(r"_[a-z]", node.attr):
                is_own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
                assert is_own or node.attr in NAMED_TUPLE_METHODS, (path, node.lineno)


@pytest.mark.parametrize("folder", ["src/kernels", "src/core", "src/capi"])
def test_code_without_python_declares_its_functions_as_extern(folder):
    """Cython would call any other through a pointer that only its start-up code sets, and crash."""
    declarations = [path for path in sources(folder) if path.suffix == ".pxd"]
    assert declarations
    for path in declarations:
        for line in re.findall(r"^cdef .*", path.read_text("utf-8"), re.M):
            assert re.match(r"cdef (extern|inline|enum|struct|union)\b", line), (path, line)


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


def compared_texts(path):
    """The strings that a file compares something with."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        tests = re.findall(r"(?:[!=]= |\bin [({\[]|strcmp\(.*?, )([^:\n]*)", text)
        return set(re.findall(r'"(\w+)"', " ".join(tests)))
    tests = []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Compare | ast.MatchValue):
            tests.append(node)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "").endswith("swith"):
            tests += node.args
    nodes = (node for test in tests for node in ast.walk(test))
    return {node.value for node in nodes if isinstance(node, ast.Constant)}


def test_only_the_rules_branch_on_an_operators_name(tmp_path):
    names = {name for op in OPERATORS for name in (op.name, op.cann_name, *op.function_names)}
    names |= {name for form in FORMS for name in (form.label, form.label.removeprefix("aclnn"))}
    for suffix in (".py", ".pyx"):
        (planted := tmp_path / f"planted{suffix}").write_text('x = op.name in ("lt", "Any")')
        assert compared_texts(planted) & names == {"lt", "Any"}
    paths = [path for path in (*sources("pyascend"), *sources("src")) if "_rules" not in path.parts]
    found = {str(path.relative_to(ROOT)): compared_texts(path) & names for path in paths}
    assert {path: texts for path, texts in found.items() if texts} == {}
