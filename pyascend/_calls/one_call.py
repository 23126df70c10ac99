"""The one-call functions' general path. Their plain calls stay in src/python/functions.pyx."""

from __future__ import annotations

import warnings
from typing import Any

from pyascend._bindings.call import CheckedCall
from pyascend._calls.messages import word_wrap
from pyascend._calls.signature import ONE_CALL_SIGNATURES
from pyascend._errors import Refusal
from pyascend._interop import dask, torch
from pyascend._interop.reading import note_write


def _warn_of_wrap(name: str, call: CheckedCall) -> None:
    if call.wraps and call.operator.compares:
        # The compiled function between here and the caller has no frame.
        warnings.warn(f"{name}: {word_wrap(call)}", RuntimeWarning, stacklevel=3)


def general_path(name: str, a: Any, b: Any, out: Any, dtype: Any, platform: Any) -> Any:
    signature = ONE_CALL_SIGNATURES[name]
    try:
        if (routed := torch.route(signature, a, b, out, dtype, platform)) is not None:
            return routed
        if dask.is_lazy(a) or dask.is_lazy(b):
            call, lazy = dask.apply(signature, a, b, out, dtype, platform)
            _warn_of_wrap(name, call)
            return lazy
        call = signature.check(a, b, out, dtype, platform)
    except Refusal as refusal:
        raise refusal.as_error(name) from refusal.__cause__
    _warn_of_wrap(name, call)
    if out is None:
        out = call.allocate(call.a.torch_tensor is not None or call.b.torch_tensor is not None)
    else:
        note_write(out)
    call.run()
    return out
