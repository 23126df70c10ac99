"""Starting up: the environment, the build and the command line."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyascend
from pyascend._bindings import settings
from reference.samples import run_python

pytestmark = pytest.mark.subprocess
SETTINGS = "import pyascend as p; print(p.get_isa(), p.get_num_threads(), p.get_platform())"


def with_env(**variables):
    return os.environ | {f"PYASCEND_{name}": value for name, value in variables.items()}


def test_no_optional_library_is_imported():
    run_python("""
        import sys, pyascend.acl, pyascend.aclnn, pyascend.ascendc
        assert pyascend.lt([1], 2)
        assert not {"torch", "jax", "dask", "pandas"} & set(sys.modules)
    """)


@pytest.mark.parametrize("first", ["np.ones(2)", "[1.0, 1.0]"], ids=["plain", "general path"])
def test_ml_dtypes_is_imported_only_for_bfloat16(first):
    run_python(f"""
        import sys, numpy as np, pyascend.acl, pyascend.aclnn, pyascend.ascendc
        assert pyascend.lt({first}, 2, dtype="float16").all()
        assert "ml_dtypes" not in sys.modules
        result = pyascend.lt({first}, 2, dtype="bfloat16")
        assert result.dtype == sys.modules["ml_dtypes"].bfloat16 and result.tolist() == [1, 1]
    """)


def test_the_environment_gives_the_starting_settings():
    env = with_env(ISA="baseline", NUM_THREADS="5", PLATFORM="ascend910b3")
    assert run_python(SETTINGS, env).split() == ["baseline", "5", "Ascend910B"]
    best = settings.isa_names(supported_only=True)[-1]
    assert run_python(SETTINGS, with_env(ISA="avx512")).split()[0] == best


def test_affinity_caps_the_threads():
    pinned = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); " + SETTINGS
    assert run_python(pinned, with_env(NUM_THREADS="")).split()[1] == "1"


@pytest.mark.parametrize(
    ("name", "allowed"),
    [("ISA", "baseline, avx2, avx512"), ("NUM_THREADS", "positive"), ("PLATFORM", "Host, Ascend")],
)
def test_a_bad_setting_is_named(name, allowed):
    error = run_python(SETTINGS, with_env(**{name: "x"}), succeeds=False).splitlines()[-1]
    assert all(part in error for part in ("ValueError", f"PYASCEND_{name}", "'x'", allowed))


def test_a_missing_or_stale_build_says_so(tmp_path):
    (tmp_path / "pyascend").mkdir()
    for name in ("__init__.py", "_build.py"):
        shutil.copy(Path(pyascend.__file__).with_name(name), tmp_path / "pyascend")

    def import_error():  # -I and -S hide the installed package, even an editable one
        program = "import sys; sys.path.insert(0, '.'); import pyascend"
        command = [sys.executable, "-I", "-S", "-c", program]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    assert "not built" in import_error()
    (tmp_path / "src/kernels").mkdir(parents=True)
    (tmp_path / "pyascend/_bindings").mkdir()
    shutil.copy(Path(settings.__file__).with_name("build.txt"), tmp_path / "pyascend/_bindings")
    error = import_error()
    assert "build is stale" in error
    assert "pip install ." in error


def test_python_m_pyascend():
    shown = subprocess.check_output([sys.executable, "-m", "pyascend"], text=True)
    for part in (pyascend.__version__, "ISA:", "threads:", "platform: Host", "| 310P "):
        assert part in shown
