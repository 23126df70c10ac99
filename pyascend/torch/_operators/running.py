"""Runs a call on memory, for a kernel that torch's dispatcher has called.

Under vmap, a tensor that is 0-d in each sample gains axes, though the rules give a 0-d tensor a
part of its own: it may yield in promotion, be compared by value, or have to fit a dtype. An
operator's option `batched_values` lists the places of such inputs. Their values are checked and
converted as each sample's would be, all at once, and then one plain call does the whole batch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pyascend
from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand, describe, from_array
from pyascend._calls.arguments import Arguments
from pyascend._calls.messages import warn_of_wrap
from pyascend._calls.signature import OpSignature
from pyascend._dtypes import to_numpy
from pyascend._interop.torch import view
from pyascend._rules.dtypes import BOOL, FLOATS, DType
from pyascend._rules.operators import DtypeRule
from pyascend._rules.platforms import HOST
from pyascend.torch._operators.overloads import SIGNATURES
from pyascend.torch._operators.scalars import as_array, casts_of_value


def run(signature: OpSignature, arguments: Arguments, *, as_torch_tensor: bool = True) -> Any:
    """Returns the new result, or None for a call in place."""
    call = signature.counted(signature.check(arguments))
    warn_of_wrap(signature.label, call)
    result = None if signature.in_place else call.allocate(as_torch_tensor)
    call.run()
    return result


def _step(name: str, *inputs: Any, dtype: Any = None) -> Operand:
    """One of a batch's calls on Host. An operand, unlike a tensor, never goes back to torch."""
    return view(run(SIGNATURES[name], Arguments(inputs, dtype=dtype, platform="Host")))


def _cast(values: Operand, target: DType) -> Operand:
    """By the core's own kernels, of which none takes a float to an integer."""
    if target == BOOL:
        return _step("logical_or", values, False)
    if values.dtype_code in FLOATS and target not in FLOATS:
        return from_array(as_array(values).astype(np.float64).astype(to_numpy(target)))
    elements = from_array(as_array(values)) if values.is_scalar else values
    return _step("where", True, elements, elements, dtype=to_numpy(target))


def _extremes(batch: Operand) -> Iterator[NDArray[Any]]:
    """Values of which one is refused, if any in the batch is."""
    values = as_array(batch).ravel()
    if batch.dtype_code in FLOATS:
        is_finite = np.isfinite(values)
        yield from map(np.array, values[~is_finite][:1])
        values = values[is_finite]
    if values.size:
        yield from map(np.array, (values.min(), values.max()))


def _check_samples(
    signature: OpSignature, arguments: Arguments, places: Sequence[int]
) -> CheckedCall:
    """The call on one sample. Raises Refusal if any sample's would."""
    batches = arguments.inputs
    sample = [
        describe(x.dtype, (), (), None, 0, x.why_unsound) if place in places else x
        for place, x in enumerate(batches)
    ]
    call = signature.check(arguments._replace(inputs=tuple(sample)))
    for place in places:
        if call.inputs[place] is call.scalar and batches[place].dtype_code != call.promoted_dtype:
            for value in _extremes(batches[place]):
                inputs = (*sample[:place], value, *sample[place + 1 :])
                warn_of_wrap(signature.label, signature.check(arguments._replace(inputs=inputs)))
    return call


def _converted(operand: Operand, call: CheckedCall, place: int) -> Operand:
    """In the dtype that the sample's call promotes to."""
    if operand.is_scalar or call.inputs[place] is call.scalar:
        return reduce(_cast, casts_of_value(call, operand.dtype_code), operand)
    is_promoted = operand.dtype_code == call.promoted_dtype
    return operand if is_promoted else _cast(operand, call.promoted_dtype)


def _split(batch: Operand, dtype: DType) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each value as an integer of that dtype, and a float with the sign of the rest, or NaN."""
    values, integers = as_array(batch), to_numpy(dtype)
    lowest, highest = (0, 1) if dtype == BOOL else (np.iinfo(integers).min, np.iinfo(integers).max)
    whole, rest = values, np.zeros(())
    if batch.dtype_code in FLOATS:
        values = values.astype(np.float64)
        whole = np.nan_to_num(np.trunc(values))
        rest = values - whole
    is_below = pyascend.lt(values, lowest, platform="Host")
    is_above = pyascend.ge(values, highest + 1, platform="Host")  # a float holds this bound exactly
    outside, bounds = [is_below, is_above], np.array([lowest, highest], integers)
    clipped = np.select(outside, list(bounds), whole.astype(integers))
    return clipped, np.select(outside, [-1, 1], rest)


def _compare_by_value(call: CheckedCall, operands: Sequence[Operand], dtype: Any) -> Operand:
    """Where an integer equals a value's integer part, the rest of the value decides."""
    name, order = call.operator.name, 1 if call.inputs[1] is call.scalar else -1
    integers, batch = operands[::order]
    whole, rest = _split(batch, call.promoted_dtype)
    if not rest.any():
        return _step(name, *(integers, whole)[::order], dtype=dtype)
    is_tie = _step("logical_or", _step("eq", integers, whole), np.isnan(rest))
    by_rest, by_whole = _step(name, *(0, rest)[::order]), _step(name, *(integers, whole)[::order])
    return _step("where", is_tie, by_rest, by_whole, dtype=dtype)


def _fill(signature: OpSignature, target: Operand, mask: Operand, values: Operand) -> Operand:
    padding = (1,) * (target.ndim - mask.ndim) if signature.operator.mask_leads else ()
    chosen = as_array(mask).reshape(mask.shape + padding)
    filled = _step("where", chosen, values, target)
    if signature.in_place:
        inputs = target, chosen, _step("masked_select", filled, chosen)
        run(SIGNATURES["masked_scatter_"], Arguments(inputs, platform="Host"))
    return filled


def run_batch(signature: OpSignature, arguments: Arguments, places: Sequence[int]) -> Any:
    """The same as `run`, where the operands at `places` are batched values."""
    operator, dtype = signature.operator, arguments.dtype
    with ieee_mode(), np.errstate(invalid="ignore"):
        call = _check_samples(signature, arguments, places)
        operands = [arguments.inputs[i] if i in places else x for i, x in enumerate(call.inputs)]
        is_exact = operator.dtype_rule is DtypeRule.COMPARE and call.platform is HOST
        if is_exact and call.scalar is not None and call.promoted_dtype not in FLOATS:
            return _compare_by_value(call, operands, dtype).torch_tensor
        inputs = [
            _converted(x, call, place) if place in operator.typed_inputs else x
            for place, x in enumerate(operands)
        ]
    if operator.dtype_rule is DtypeRule.FIRST:
        return _fill(signature, *inputs).torch_tensor
    # With an axis, a value that the samples share is not held to Host's rules for one value.
    tensors = tuple(x if x.ndim else from_array(as_array(x)[None]) for x in inputs)
    return run(signature, arguments._replace(inputs=tensors, platform="Host"))
