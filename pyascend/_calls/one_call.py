"""The one-call functions' general path. Their plain calls stay in src/python/functions.pyx."""

from __future__ import annotations

from typing import Any

from pyascend._calls import dask
from pyascend._calls.arguments import Arguments
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.messages import warn_of_wrap
from pyascend._calls.signature import ONE_CALL_SIGNATURES
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.reading import note_write


def general_path(
    name: str,
    inputs: tuple[Any, ...],
    out: Any,
    dtype: Any,
    platform: Any,
    attributes: dict[str, Any],
) -> Any:
    signature = ONE_CALL_SIGNATURES[name]
    arguments = Arguments(inputs, out, dtype, platform, attributes)
    try:
        if (by_operator := torch.call_operator(signature, arguments)) is not None:
            return by_operator
        if dask.stays_lazy(arguments):
            call, lazy = dask.apply(signature, arguments)
            warn_of_wrap(name, call)
            return lazy
        # First, or an in-place call would be told only to detach, which loses the gradient.
        refuse_lost_gradients(signature, arguments.inputs)
        call = signature.counted(signature.check(arguments))
        torch.refuse_compiled_scalars(call, arguments.inputs)
    except Refusal as refusal:
        raise refusal.as_error(name) from refusal.__cause__
    warn_of_wrap(name, call)
    if out is None:
        out = call.allocate(call.reads_torch)
    else:
        note_write(out)
    call.run()
    return out
