"""Builds and runs C and C++ programs against the installed toolkit."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import pyascend

TOOLKIT = pyascend.get_toolkit_path()
PROGRAMS = Path(__file__).parent / "programs"
LIBRARIES = ["-lascendcl", "-lnnopbase", "-lopapi"]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
C = [os.environ.get("CC", "cc"), "-std=c99"]
CXX = [os.environ.get("CXX", "c++"), "-std=c++11"]

# .ci/sanitize says what the libraries were built with. A program must be built with the same.
SANITIZERS = os.environ.get("PYASCEND_TEST_SANITIZE")
SANITIZE = [f"-fsanitize={SANITIZERS}", "-fno-sanitize-recover=all", "-g"] if SANITIZERS else []


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {' and '.join(missing)}")


def run(*command, cwd=None, **variables):
    """What it prints. It must succeed, and write nothing to stderr."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYASCEND_")}
    environment.pop("LD_PRELOAD", None)  # a sanitizer's runtime, for Python
    environment["ASAN_OPTIONS"] = "allocator_may_return_null=1:detect_leaks=1"
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, cwd=cwd, env=environment | variables
    )
    # ASan warns of an allocation that it refuses, though it was asked to return null.
    errors = [line for line in done.stderr.splitlines() if "failed to allocate" not in line]
    assert (done.returncode, errors) == (0, []), done.stdout + done.stderr
    return done.stdout


def build(source, folder, *options, libraries=LIBRARIES):
    compiler = C if source.suffix == ".c" else CXX
    need(compiler[0])
    program, lib64 = folder / source.stem, TOOLKIT / "lib64"
    paths = [f"-I{TOOLKIT / 'include'}", f"-L{lib64}", f"-Wl,-rpath,{lib64}"]
    run(*compiler, *STRICT, *SANITIZE, *options, source, *paths, *libraries, "-o", program)
    return program
