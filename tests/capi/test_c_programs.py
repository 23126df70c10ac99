"""C and C++ programs, built against the toolkit and run."""

import operator
import os
import re
from functools import cache

import pytest
from c_programs import LIBRARIES, PROGRAMS, build, run

from reference.samples import run_python

pytestmark = pytest.mark.subprocess


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return cache(lambda name: build(PROGRAMS / name, folder, "-pthread"))


def cases_of(name):
    found = re.findall(r"\bCASE\((\w+)\)", (PROGRAMS / name).read_text())
    return pytest.mark.parametrize("case", found)


@cases_of("runtime.c")
def test_runtime(program, case):
    run(program("runtime.c"), case)


@cases_of("misuse.c")
def test_misuse(program, case):
    run(program("misuse.c"), case)


@cases_of("threads.c")
def test_threads(program, case):
    run(program("threads.c"), case, PYASCEND_NUM_THREADS="3")


@pytest.mark.native
@cases_of("footprint.c")
def test_footprint(program, case):
    run(program("footprint.c"), case)


def test_every_form_with_the_habits_of_cpp_programs(program):
    operators = {
        **{name: getattr(operator, name.lower()) for name in ("Lt", "Le", "Gt", "Ge", "Eq", "Ne")},
        "BitwiseOr": operator.or_,
        "BitwiseAnd": operator.and_,
    }
    expected = []
    for name, function in operators.items():
        result = ",".join(str(int(function(x, 3))) for x in (1, 3, 6, -2))
        expected += [f"{name} {kind} {result} {result}" for kind in ("Tensor", "Scalar")]
    assert run(program("habits.cpp")).splitlines() == expected


def test_the_getters(program):
    run(program("getters.cpp"))


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    return build(PROGRAMS / "settings.c", folder, libraries=[*LIBRARIES, "-lpyascend_core"])


@pytest.mark.native
def test_settings_come_from_the_environment(settings):
    found = run(
        settings,
        PYASCEND_PLATFORM="ascend910b4-1",
        PYASCEND_ISA="BASELINE",
        PYASCEND_NUM_THREADS="1",
    )
    assert found.split() == ["Ascend910B", "baseline", "1"]
    platform, _, threads = run(settings, PYASCEND_PLATFORM="", PYASCEND_NUM_THREADS=" 3 ").split()
    assert (platform, threads) == ("Host", "3")


@pytest.mark.native
@pytest.mark.parametrize("two", ["+2", "\t02\n"])
def test_python_and_c_read_a_number_alike(settings, two):
    variables = {"PYASCEND_NUM_THREADS": two, "PYASCEND_ISA": " ", "PYASCEND_PLATFORM": " "}
    assert run(settings, **variables).split()[2] == "2"
    run_python("import pyascend; assert pyascend.get_num_threads() == 2", os.environ | variables)


def test_aclinit_leaves_pythons_threads_alone():
    program = """
        import ctypes, pyascend
        pyascend.set_num_threads(5)
        runtime = ctypes.CDLL(f"{pyascend.get_toolkit_path()}/lib64/libascendcl.so")
        assert runtime.aclInit(None) == 0
        assert pyascend.get_num_threads() == 5
    """
    run_python(program, os.environ | {"PYASCEND_NUM_THREADS": "2"})


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PYASCEND_PLATFORM", "Ascend910B9"),
        ("PYASCEND_PLATFORM", "%s%n" * 500),
        ("PYASCEND_ISA", "neon2"),
        ("PYASCEND_NUM_THREADS", "0"),
        ("PYASCEND_NUM_THREADS", "2x"),
        ("PYASCEND_NUM_THREADS", "-1"),
        ("PYASCEND_NUM_THREADS", "\N{FULLWIDTH DIGIT TWO}"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_setting_is_refused(settings, variable, value):
    message = run(settings, **{variable: value})
    assert variable in message
    assert f"'{value[:64]}'" in message
    assert message.endswith("[100000 ACL_ERROR_INVALID_PARAM]\n")
