"""Tells whether the running aten call is part of a composite that torch_npu replaces.

On the CPU `torch.isclose` is made of comparisons, but an NPU has one kernel for it. Autograd takes
a composite apart before a dispatch mode sees it, and only the C++ stack still shows the whole.
Reading that stack changes nothing in the program, whereas a torch function mode would switch off
torch's fast paths, and a kernel of our own would stay in the dispatcher.
"""

from __future__ import annotations

import ctypes
import re
from functools import cache

# Overloads, with "_" for the dot. `__ior__` is left out, as it makes the same call on an NPU.
_REPLACED = re.compile(
    r"_pad_packed_sequence|_weight_norm|adaptive_avg_pool2d|affine_grid_generator_backward"
    r"|argsort(_stable)?|cdist|conv_tbc_backward|fft_i?fftshift|fill_diagonal_|gru_input|isclose"
    r"|isfinite|kl_div|l1_loss|lstm_(data|input|cell)|(max|min|nanmean)_out|one_hot|pdist"
    r"|(inverse|linalg_cholesky|log_sigmoid|matmul|multilabel_margin_loss)(_out)?"
    r"|repeat_interleave_self_(Tensor|int)|scaled_dot_product_attention|slogdet|softmax_int|stft"
    r"|where"
)
# Every call of an overload passes through the C++ function at::_ops::OVERLOAD::call.
_MANGLED_CALL = re.compile(r"_ZN2at4_ops\d+(\w+?)4callE")
_MAX_FRAMES = 160  # a composite is about 30 frames up, and as many again for each other mode

_libc = ctypes.PyDLL(None)


class _SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("library", ctypes.c_char_p),
        ("library_address", ctypes.c_void_p),
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
    )


@cache
def _is_in_replaced_composite(return_address: int) -> bool:
    symbol = _SymbolInfo()
    _libc.dladdr(ctypes.c_void_p(return_address), ctypes.byref(symbol))
    overload = _MANGLED_CALL.match((symbol.name or b"").decode("latin-1"))
    return bool(overload and _REPLACED.fullmatch(overload[1]))


def is_cpu_only() -> bool:
    """Whether an NPU would not make the aten call that is running now."""
    addresses = (ctypes.c_void_p * _MAX_FRAMES)()
    count = _libc.backtrace(addresses, _MAX_FRAMES)
    return any(map(_is_in_replaced_composite, addresses[:count]))
