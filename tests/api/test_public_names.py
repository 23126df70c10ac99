"""What is public: it stays as released, describes itself, and hides nothing else."""

import enum
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyascend

RELEASED = Path(__file__).with_name("released_api.txt").read_text().splitlines()[1:]
MODULES = ["pyascend", "pyascend.acl", "pyascend.aclnn", "pyascend.ascendc", "pyascend.torch"]
ALIASES = {"CompareScalar"}  # the older name of Compares


@pytest.fixture(params=MODULES)
def module(request):
    if request.param == "pyascend.torch":
        pytest.importorskip("torch")
    return importlib.import_module(request.param)


def callables(module):
    for name in sorted({*module.__all__} - ALIASES):
        value = getattr(module, name)
        if callable(value) and not (isinstance(value, type) and issubclass(value, enum.Enum)):
            yield name, value


def without_annotations(function):
    def spelled(default):
        if isinstance(default, enum.IntEnum):
            return int(default)
        return default

    signature = inspect.signature(function)
    plain = [
        each.replace(annotation=each.empty, default=spelled(each.default))
        for each in signature.parameters.values()
    ]
    text = str(signature.replace(parameters=plain, return_annotation=signature.empty))
    return re.sub(r"<class '[\w.]*\.(\w+)'>", r"\1", text)


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: re.match(r"[\w.]+", line)[0])
def test_a_released_name_is_unchanged(line):
    name, rest = re.fullmatch(r"([\w.]+)(.*)", line).groups()
    value = pkgutil.resolve_name(name)
    if rest.startswith(" = "):
        assert value == int(rest.removeprefix(" = "))
    elif rest:
        assert without_annotations(value) == rest


def test_a_released_name_is_still_exported(module):
    prefix = rf"{re.escape(module.__name__)}\.(\w+)(?![\w.])"
    assert {found[1] for line in RELEASED if (found := re.match(prefix, line))} <= {*module.__all__}


def test_dir_shows_the_public_names_alone(module):
    shown = {name for name in dir(module) if not name.startswith("_")}
    others = {"acl", "aclnn", "ascendc", "any", "all"} if module is pyascend else set()
    assert shown - {"torch"} == {*module.__all__, *others}


def test_every_callable_describes_itself(module):
    for name, value in callables(module):
        assert value.__name__ == name
        assert value.__doc__, name
        if not (isinstance(value, type) and issubclass(value, BaseException)):
            assert "args" not in inspect.signature(value).parameters, name


def test_a_wrong_argument_names_the_function(module):
    for name, value in callables(module):
        if not isinstance(value, type):
            with pytest.raises(TypeError, match=rf"^{name}\(\)"):
                value(no_such_argument=1)


@pytest.mark.subprocess
@pytest.mark.native
@pytest.mark.heavy
def test_a_type_checker_knows_the_result_of_lt(tmp_path):
    pytest.importorskip("mypy")
    program = "import numpy as np, pyascend; reveal_type(pyascend.lt(np.ones(3), np.ones(3)))"
    command = [sys.executable, "-m", "mypy", f"--cache-dir={tmp_path}", "-c", program]
    command += ["--follow-imports=silent"]
    # Analysing torch would take four times as long as all the rest.
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-torch.*,dask.*]\nfollow_imports = skip\n")
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search(r'Revealed type is "numpy\.ndarray\[.*bool', shown), shown
