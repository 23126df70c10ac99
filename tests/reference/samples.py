"""Values that tend to go wrong, and ways to check results."""

import re
import subprocess
import sys
import textwrap
from functools import cache

import ml_dtypes
import numpy as np

from pyascend import acl
from reference.model import DTYPE, FLOATS

_ROUNDING_TRAPS = [257, 2049, 2051, 2052, 65504, 65519, 65520, 16777217, 16842753, 1700000060]
_ROUNDING_TRAPS += [2**53 + 1, 2**52 + 1, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1, 2**63 + 1025]


@cache
def edge_values(name):
    dtype = DTYPE[name]
    if name == "bool":
        return np.array([0, 1, 2, 255, 0], np.uint8).view(dtype)
    positive = [0, 1, 2, 5, 127, 128, 255, 256, 32767, 32768, 2**31, 2**32 - 1, *_ROUNDING_TRAPS]
    if name not in FLOATS:
        info = np.iinfo(dtype)
        values = [
            info.min,
            info.min + 1,
            info.max - 1,
            info.max,
            *positive,
            *(-v for v in positive),
        ]
        return np.array(sorted({v for v in values if info.min <= v <= info.max}), dtype)
    info = ml_dtypes.finfo(dtype)
    positive += [0.1, 0.5, 1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, 2**-25 + 2**-60, np.inf, np.nan]
    positive += [info.max, info.tiny, info.smallest_subnormal, 1 + float(info.eps)]
    values = np.array([float(v) for v in positive])
    with np.errstate(all="ignore"):
        return np.concatenate([values, -values]).astype(dtype)


@cache
def _pool(name):
    """Edge values, diluted with small ones so that operands of any dtypes are often equal."""
    if name.startswith("c"):
        return np.full(1 << 16, 7 - 3j, DTYPE[name])
    rng = np.random.default_rng(list(name.encode()))
    edges = edge_values(name)
    choices = np.concatenate([edges, np.resize(np.arange(4).astype(edges.dtype), len(edges))])
    return choices[rng.integers(0, len(choices), 1 << 16)]


def values(name, shape, start=0):
    count = int(np.prod(shape))
    pool = _pool(name)[start % 30011 :]
    return (pool[:count].copy() if count <= len(pool) else np.resize(pool, count)).reshape(shape)


def assert_same(actual, expected):
    """The same dtype, shape and bytes, so a bool must be exactly 0 or 1."""
    actual = np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(actual, expected)
        raise AssertionError("equal values, but different bytes")


def run_python(code, env=None, cwd=None, succeeds=True):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=300,
        env=env,
        cwd=cwd,
    )
    assert (done.returncode == 0) == succeeds, (done.returncode, done.stdout, done.stderr)
    return done.stdout if succeeds else done.stderr


def failed(returned, status, cause):
    """Whether an acl or aclnn call gave `status`, nothing else, and a message with the cause."""
    found, *rest = returned if isinstance(returned, tuple) else (returned,)
    message = acl.aclGetRecentErrMsg()
    assert (found, any(rest)) == (status, False), message
    assert f"[{status} " in message
    assert re.search(cause, message), message
    return True
