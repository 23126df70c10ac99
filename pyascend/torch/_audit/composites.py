"""The composites that torch_npu replaces.

On the CPU `torch.isclose` is made of comparisons, but an NPU has one kernel for it. Autograd takes
a composite apart before a dispatch mode sees it. Those that we judge have no derivative, so they
can skip autograd and arrive whole. For the others, only the C++ stack still shows the whole.
Reading that stack changes nothing in the program, whereas a torch function mode would switch off
torch's fast paths.
"""

from __future__ import annotations

import ctypes
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice

import torch

from pyascend.torch._audit.frames import outwards

_aten = torch.ops.aten
KEPT_WHOLE = frozenset({_aten.isclose.default, _aten.isfinite.default, _aten.one_hot.default})
KEPT_WHOLE_NAMES = frozenset(overload.overloadpacket.__name__ for overload in KEPT_WHOLE)
# Even those arrive in parts under vmap, or from a tensor subclass. These can then be judged at one
# part, whose first operand is the whole's only one.
JUDGED_AT_PART = {"isfinite": _aten.eq.Tensor}

# Overloads, with "_" for the dot. `__ior__` and `where` make the same call on an NPU.
_REPLACED = re.compile(
    r"_pad_packed_sequence|_weight_norm|adaptive_avg_pool2d|affine_grid_generator_backward"
    r"|argsort(_stable)?|cdist|conv_tbc_backward|fft_i?fftshift|fill_diagonal_|gru_input|isclose"
    r"|isfinite|kl_div|l1_loss|lstm_(data|input|cell)|(max|min|nanmean)_out|one_hot|pdist"
    r"|(inverse|linalg_cholesky|log_sigmoid|matmul|multilabel_margin_loss)(_out)?"
    r"|repeat_interleave_self_int|scaled_dot_product_attention|slogdet|softmax_int|stft"
)
# Every call of an overload passes through the C++ function at::_ops::OVERLOAD::call.
_MANGLED_CALL = re.compile(r"_ZN2at4_ops\d+(\w+?)4callE")
# Reading the stack costs a microsecond a frame. A composite is 25 to 40 frames above a mode.
_FRAMES_PER_MODE = 60
_PYTHON_FRAMES = 40  # that hold the modes which the call has passed

_libc = ctypes.PyDLL(None)


class _SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("library", ctypes.c_char_p),
        ("library_address", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


@cache
def _replaced_composite_at(return_address: int) -> str | None:
    symbol = _SymbolInfo()
    _libc.dladdr(ctypes.c_void_p(return_address), ctypes.byref(symbol))
    overload = _MANGLED_CALL.match((symbol.name or b"").decode("latin-1"))
    return overload[1] if overload and _REPLACED.fullmatch(overload[1]) else None


def enclosing_composite(overload: object) -> str | None:
    """The replaced one of which this running overload is a part. An NPU would not make the call."""
    if overload in KEPT_WHOLE:
        return None
    names = [frame.f_code.co_name for frame in islice(outwards(sys._getframe()), _PYTHON_FRAMES)]
    addresses = (ctypes.c_void_p * (_FRAMES_PER_MODE * names.count("__torch_dispatch__")))()
    count = _libc.backtrace(addresses, len(addresses))
    return next(filter(None, map(_replaced_composite_at, reversed(addresses[:count]))), None)


@contextmanager
def keeping_whole() -> Iterator[None]:
    with torch.library._scoped_library("aten", "IMPL") as library:
        for overload in KEPT_WHOLE:
            for key in ("AutogradCPU", "AutogradMeta"):
                library.impl(overload, torch.library.fallthrough_kernel, key)
        yield
