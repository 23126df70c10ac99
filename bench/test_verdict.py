"""A verdict's time, which should not grow with the shape. The search for advice is most of it."""

from __future__ import annotations

from functools import partial
from typing import Any

import pytest

import pyascend
from bench.conftest import Timer
from pyascend import acl

SHAPES = {"8 elements": (8,), "2^48 elements on 8 axes": (64,) * 8}
CALLS: dict[str, tuple[str, int, Any]] = {  # None stands for a second such tensor
    "`lt` on f32, which needs no advice": ("lt", acl.ACL_FLOAT, None),
    "`gt` on f16 and 0.1, on the AICPU": ("gt", acl.ACL_FLOAT16, 0.1),
    "`lt` on u32 and 5, refused": ("lt", acl.ACL_UINT32, 5),
    "`ge_` on u64 and 1e30, where every dtype is weighed": ("ge_", acl.ACL_UINT64, 1e30),
}


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("turn", [1, 2, 3])
@pytest.mark.parametrize("call", CALLS)
def test_verdict(timed: Timer, call: str, turn: int, size: str) -> None:
    op, data_type, scalar = CALLS[call]
    tensor = acl.aclCreateTensor(SHAPES[size], data_type, None, 0, acl.ACL_FORMAT_ND, None, None)
    other = tensor if scalar is None else scalar
    timed(
        "verdict", call, size, partial(pyascend.verdict, op, tensor, other, platform="Ascend910B")
    )
