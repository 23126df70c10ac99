"""The C interface on aclrtMalloc's memory, beside NumPy and pyascend.lt on the same bytes.

Small calls are timed a thousand at a time, so that ctypes adds nothing to speak of.
"""

from __future__ import annotations

import ctypes
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest

import pyascend
from bench.conftest import Timer
from bench.peers import Runner
from bench.workloads import random

Race = tuple[str, dict[str, Runner]]

# The function in c_calls.c, the elements, how many calls make one timing, and the rival.
RACES: dict[str, tuple[str, int, int, Callable[..., object]]] = {
    "1000 times both phases on 8 f32; `np.less`": ("both_phases", 8, 1000, np.less),
    "the same, with tensors made each time; `np.less`": ("whole_calls", 8, 1000, np.less),
    "both phases on 256K f32; `pyascend.lt`": ("both_phases", 1 << 18, 1, pyascend.lt),
    "both phases on 4M f32; `pyascend.lt`": ("both_phases", 1 << 22, 1, pyascend.lt),
    "both phases on 32M f32; `pyascend.lt`": ("both_phases", 1 << 25, 1, pyascend.lt),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> ctypes.CDLL:
    built, toolkit = tmp_path_factory.mktemp("c") / "c_calls.so", pyascend.get_toolkit_path()
    command = ["cc", "-O2", "-shared", "-fPIC", str(Path(__file__).with_name("c_calls.c"))]
    command += [f"-I{toolkit}/include", f"-L{toolkit}/lib64", f"-Wl,-rpath,{toolkit}/lib64"]
    subprocess.run([*command, "-lascendcl", "-lnnopbase", "-lopapi", "-o", built], check=True)
    loaded = ctypes.CDLL(str(built))
    assert loaded.aclrtSetDevice(0) == 0
    return loaded


@contextmanager
def on_device(library: ctypes.CDLL, values: np.ndarray) -> Iterator[np.ndarray]:
    memory = ctypes.POINTER(ctypes.c_uint8)()
    assert library.aclrtMalloc(ctypes.byref(memory), ctypes.c_size_t(values.nbytes), 0) == 0
    array = np.ctypeslib.as_array(memory, (values.nbytes,)).view(values.dtype)
    array[:] = values
    yield array
    assert library.aclrtFree(memory) == 0


@pytest.fixture(scope="module", params=RACES)
def race(request: pytest.FixtureRequest, library: ctypes.CDLL) -> Iterator[Race]:
    """Both sides get the same memory in every turn, as its addresses affect the time."""
    name, count, times, rival = RACES[request.param]
    loop = getattr(library, name)
    with ExitStack() as stack:
        contents = random("f32", (count,)), random("f32", (count,)), np.ones(count, bool)
        a, b, out = (stack.enter_context(on_device(library, values)) for values in contents)
        arguments = [*(ctypes.c_void_p(array.ctypes.data) for array in (a, b, out)), count, times]

        def in_c() -> None:
            assert loop(*arguments) == 0

        def in_python() -> None:
            for _ in range(times):
                rival(a, b, out=out)

        in_c()
        assert np.array_equal(out, a < b)
        yield request.param, {"pyascend": in_c, "rival": in_python}


@pytest.mark.parametrize("side", ["pyascend", "rival"])
@pytest.mark.parametrize("turn", [1, 2, 3, 4, 5])
def test_c_interface(timed: Timer, race: Race, turn: int, side: str) -> None:
    row, runners = race
    timed("c", row, side, runners[side])
