"""A short cut to the planner for the commonest call, which plainly passes every check.

That is: C-contiguous NumPy arrays of one shape, or one with a Python number, whose dtypes have
been accepted before. It makes no objects, which is most of what a small call costs. It refuses
nothing either: at any doubt it leaves the call to the door.
"""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t, uint64_t

from pyascend._engine.door cimport Door
from pyascend._engine.operand cimport dtype_code, new_row_major
from pyascend._engine.overlap cimport clobbers
from pyascend._engine.row cimport run_flat
from pyascend._engine.scalar cimport convert, side_of_range
from pyascend._engine.verdicts cimport (
    DEFAULT_OUT, SCALAR, TENSOR, Verdict, cache_entry, out_bit, platform_index,
)
from pyascend._engine.view cimport MAX_RANK, View, make_flat, make_scalar
from pyascend._kernels.table cimport BOOL, F64, I64, U64, DType, is_comparison

cnp.import_array()


cdef inline bint read_flat(object value, cnp.ndarray like, int64_t count, View* view) noexcept:
    cdef int axis
    if not cnp.PyArray_CheckExact(value) or (<cnp.ndarray>value).ndim != like.ndim:
        return False
    for axis in range(like.ndim):
        if (<cnp.ndarray>value).shape[axis] != like.shape[axis]:
            return False
    make_flat(view, (<cnp.ndarray>value).data, dtype_code((<cnp.ndarray>value).descr), count)
    return (cnp.PyArray_IS_C_CONTIGUOUS(<cnp.ndarray>value)
            and cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>value))


cdef inline bint read_number(object value, View* view, uint64_t* storage) except -1:
    cdef int overflow = 0
    if type(value) is float:
        (<double*>storage)[0] = value
    elif type(value) is int:
        storage[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
    else:
        return False
    make_scalar(view, storage, F64 if type(value) is float else I64)
    return not overflow


cdef object run_if_flat(Door door, a, b, out, platform):
    """Returns the result, or None if this is not such a call."""
    cdef View[2] inputs
    cdef View target
    cdef uint64_t number, converted
    cdef int64_t count = 1
    cdef int axis
    if not (cnp.PyArray_CheckExact(a) and 0 < (<cnp.ndarray>a).ndim <= MAX_RANK):
        return None
    for axis in range((<cnp.ndarray>a).ndim):
        count *= (<cnp.ndarray>a).shape[axis]
    if not (count and read_flat(a, <cnp.ndarray>a, count, &inputs[0])
            and (read_flat(b, <cnp.ndarray>a, count, &inputs[1])
                 or read_number(b, &inputs[1], &number))):
        return None
    if out is not None and not (
            read_flat(out, <cnp.ndarray>a, count, &target)
            and cnp.PyArray_ISWRITEABLE(<cnp.ndarray>out)
            and not clobbers(&target, &inputs[0]) and not clobbers(&target, &inputs[1])):
        return None

    cdef Verdict* verdict = cache_entry(
        door.index, platform_index(platform), inputs[0].dtype, TENSOR,
        inputs[1].dtype, TENSOR if inputs[1].rank else SCALAR)
    cdef int wanted = DEFAULT_OUT if out is None else out_bit(target.dtype)
    if verdict == NULL or not verdict.outs & wanted:
        return None
    cdef DType compute = <DType>verdict.compute
    if inputs[1].rank == 0:
        if compute <= U64 and side_of_range(&inputs[1], compute):
            return None
        convert(&inputs[1], compute, &converted)

    if out is None:
        target.dtype = BOOL if is_comparison(door.operation) else compute
        out = new_row_major(a, target.dtype)
        make_flat(&target, (<cnp.ndarray>out).data, target.dtype, count)
    run_flat(door.operation, compute, &inputs[door.swap], &inputs[not door.swap], &target)
    return out
