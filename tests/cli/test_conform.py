"""The `conform` command, against our own libraries and against faulty ones."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyascend
from pyascend._conform.cases import Case, Scalar, Tensor, make_cases
from pyascend._conform.comparison import Expectation
from pyascend._conform.library import Libraries, Outcome
from pyascend._conform.report import _Report
from pyascend._rules.aclnn_forms import FORMS
from pyascend._rules.dtypes import BOOL, F16, I64
from pyascend._rules.platforms import find_platform

pytestmark = [pytest.mark.subprocess, pytest.mark.native]

TOOLKIT = pyascend.get_toolkit_path()
LIB64 = TOOLKIT / "lib64"
FORM = {form.label.removeprefix("aclnn"): form for form in FORMS}


def conform(*arguments, platform="Ascend910B", only=None):
    command = ["-m", "pyascend"]
    if only:
        patch = f"report.FORMS = [f for f in report.FORMS if f.label[5:] in {only}]"
        imports = "from pyascend._cli.main import main; from pyascend._conform import report"
        command = ["-c", f"{imports}; {patch}; raise SystemExit(main())"]
    return subprocess.run(
        [sys.executable, *command, "conform", *map(str, arguments)],
        env=os.environ | {"PYASCEND_PLATFORM": platform},
        capture_output=True,
        text=True,
    )


def link_libraries(folder, *, but):
    for library in LIB64.iterdir():
        if library.name not in but:
            (folder / library.name).symlink_to(library)


def test_our_own_libraries_conform():
    done = conform(LIB64, "--seed", -7, platform="Ascend310P")
    assert (done.returncode, done.stderr) == (0, "")
    assert "by the rules of Ascend310P; seed -7" in done.stdout
    assert re.search(r"Calls: \d{4,}\. Departures: 0\. Known differences: [1-9]", done.stdout)
    assert done.stdout.endswith("Known hazards: 0.\n")
    assert "gave 161002, not 0, such as aclnnLtTensor(" in done.stdout


def test_planted_faults_are_found_and_nothing_else(tmp_path):
    link_libraries(tmp_path, but=["libopapi.so", "libascendcl.so"])  # so libacl_rt.so serves
    source = Path(__file__).with_name("faulty_opapi.c")
    paths = [f"-I{TOOLKIT / 'include'}", f"-L{LIB64}", f"-Wl,-rpath,{LIB64}"]
    libraries = ["-lopapi_math", "-lnnopbase", "-lacl_rt", "-ldl"]
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC"]
    subprocess.check_call([*compiler, source, *paths, *libraries, "-o", tmp_path / "libopapi.so"])

    faulty = ["GtTensor", "InplaceNeScalar", "EqScalar", "InplaceGeTensor"]
    done = conform(tmp_path, only=[*faulty, "LtTensor", "InplaceBitwiseOrTensor"])
    assert (done.returncode, done.stderr) == (1, "")
    found = dict(re.findall(r"^DEPARTURE (\w+)\(.*\n  (.*)", done.stdout, re.MULTILINE))
    assert found.keys() == {f"aclnn{name}" for name in faulty}
    assert found["aclnnInplaceGeTensor"].startswith("libopapi.so: it crashed (Segmentation fault)")
    assert done.stdout.count("it crashed") == 1
    assert "gave 0, not 561103, such as aclnnInplaceBitwiseOrTensor(" in done.stdout
    assert re.search(r"libopapi.so: \d+ of \d+ results differ: at .*, (\S+) > \1 gave", done.stdout)
    assert found["aclnnInplaceNeScalar"].startswith("libopapi.so: status 561103, not ")
    assert found["aclnnEqScalar"].startswith("libopapi.so: the second phase failed with 361001")


def test_a_write_between_the_results_is_found():
    with_gaps = (
        case for case in make_cases(FORMS[0], 0) if case.out.offset and case.out.dtype == BOOL
    )
    expectations = (Expectation(case, find_platform("Ascend950")) for case in with_gaps)
    expected = next(each for each in expectations if each.found.status == 0)
    storage = expected.written.storage.copy()
    assert expected.departure(Outcome(storage=storage)) is None
    storage[0] = not storage[0]
    assert "outside" in expected.departure(Outcome(storage=storage))


def f16_below(scalar):
    x = Tensor(F16, (2,), (1,), 0, np.array([-1, 0], "f2"))
    out = Tensor(BOOL, (2,), (1,), 0, np.zeros(3, bool))
    return Case(FORM["LtScalar"], (x, Scalar(I64, np.int64(scalar))), out)


def test_a_hazard_explains_only_its_own_effect():
    def expectation(scalar):
        return Expectation(f16_below(scalar), find_platform("Ascend910B"))

    expected, as_on_the_chip = expectation(-(2**31)), Outcome(storage=np.array([1, 0, 0], bool))
    assert "1 of 2 results differ" in expected.departure(as_on_the_chip)
    assert "-0.5" in expected.hazard_behind(as_on_the_chip).text
    assert expectation(-5).hazard_behind(as_on_the_chip) is None
    for other in (
        Outcome(561103),
        Outcome(storage=np.ones(3, bool)),
        Outcome(failure="it crashed"),
    ):
        assert expected.hazard_behind(other) is None


def test_a_hazard_that_comes_true_is_counted_apart(capsys):
    as_on_the_chip = Outcome(storage=np.array([1, 0, 0], bool))
    report = _Report(find_platform("Ascend910B"))
    report.add(f16_below(-(2**31)), {"libopapi.so": as_on_the_chip})
    report.print_summary()
    printed = capsys.readouterr().out
    assert re.search(r"came true:\n.*-0.5.*\n +1 of the calls, such as aclnnLtScalar", printed)
    assert "Departures: 0." in printed


def test_a_filter_is_held_to_its_shape_and_its_hits_but_not_to_the_rest_of_out():
    x = Tensor(I64, (3,), (1,), 0, np.array([4, 0, 5]))
    out = Tensor(I64, (3, 1), (1, 1), 0, np.full(4, 77))
    expected = Expectation(Case(FORM["Nonzero"], (x,), out), find_platform("Ascend950"))

    def departure(storage, shape=(2, 1)):
        return expected.departure(Outcome(storage=np.array(storage), shape=shape))

    assert departure([0, 2, 77, 77]) is departure([0, 2, -1, 77]) is None
    assert departure([0, 2, 77, 77], (3, 1)) == "it gave out the shape (3, 1), not (2, 1)"
    assert "1 of 2 results differ" in departure([0, 1, 77, 77])
    assert "outside" in departure([0, 2, 77, -1])


def test_a_failure_around_the_operator_is_a_departure_of_that_call():
    libraries = Libraries(LIB64)
    case = next(make_cases(FORMS[0], 0))
    a, b = case.inputs
    no_memory = case._replace(inputs=(a._replace(storage=a.storage[:0]), b))
    # aclrtMalloc refuses size 0 even with no session, which other tests may hold in this process.
    (failed,) = libraries.run([no_memory], "libopapi.so")
    departure = Expectation(case, find_platform("Ascend950")).departure(failed)
    assert departure.startswith("aclrtMalloc returned 100000")


def test_every_entry_point_gets_calls_that_a_chip_takes():
    chip = find_platform("Ascend910B")
    for form in FORMS:
        assert any(Expectation(case, chip).found.stages for case in make_cases(form, 0)), form.label


def test_a_missing_function_is_one_departure():
    case = f16_below(0)._replace(form=FORM["LtScalar"]._replace(label="aclnnAbsent"))
    (outcome,) = Libraries(LIB64).run([case, case], "libopapi.so")
    assert outcome.failure == "the library does not have this function"


def test_the_seed_decides_the_cases():
    first, again, other = (next(make_cases(FORMS[0], seed)).inputs[0].storage for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_what_keeps_it_from_running_gets_one_line(tmp_path):
    def error(folder, platform="Ascend910B"):
        done = conform(folder, platform=platform)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        return done.stderr

    assert "PYASCEND_PLATFORM" in error(LIB64, "Host")
    assert "holds neither libopapi.so" in error(tmp_path)
    assert "unknown platform 'x'" in error(LIB64, "x")
    link_libraries(tmp_path, but=["libascendcl.so", "libacl_rt.so"])
    assert "neither libascendcl.so nor libacl_rt.so" in error(tmp_path)
    (tmp_path / "libacl_rt.so").write_text("no library")
    assert "cannot load libacl_rt.so" in error(tmp_path)
