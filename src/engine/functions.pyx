"""The one-call functions. They are compiled, since a small call is mostly this overhead."""

from cpython.exc cimport PyErr_WarnEx

from pyascend._engine.call cimport Call
from pyascend._engine.door cimport Door
from pyascend._engine.flat cimport run_if_flat

import sys

import numpy as np

from pyascend import _dask, _torch
from pyascend._errors import Refusal
from pyascend._explain import wrap_warning

cdef dict modules = sys.modules
cdef object ndarray = np.ndarray


cdef inline bint may_be_lazy(object value) except -1:
    cls = type(value)
    return not (cls is ndarray or cls is float or cls is int) and "dask.array" in modules


cdef int warn_of_wrap(Door door, Call call) except -1:
    if call.wraps and door.operator.compares:
        PyErr_WarnEx(RuntimeWarning, f"{door.label}: {wrap_warning(call)}".encode(), 1)
    return 0


cdef object apply(Door door, a, b, out, dtype, platform):
    cdef Call call
    result = run_if_flat(door, a, b, out, platform) if dtype is None else None
    if result is not None:
        return result
    try:
        if (may_be_lazy(a) and _dask.is_lazy(a)) or (may_be_lazy(b) and _dask.is_lazy(b)):
            call, result = _dask.apply(door, a, b, out, dtype, platform)
            warn_of_wrap(door, call)
            return result
        call = door.check(a, b, out, dtype, platform)
    except Refusal as refusal:
        raise refusal.as_error(door.label) from refusal.__cause__
    warn_of_wrap(door, call)
    result = call.allocate() if out is None else out
    call.run_once()
    if out is None and (call.a.torch_tensor is not None or call.b.torch_tensor is not None):
        return _torch.from_array(result)
    return result


def make_function(Door door not None):
    def function(a, b, *, out=None, dtype=None, platform=None):
        return apply(door, a, b, out, dtype, platform)

    def in_place_function(a, b, *, platform=None):
        return apply(door, a, b, a, None, platform)

    return in_place_function if door.in_place else function
