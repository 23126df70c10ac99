"""The first phase: every check on a call, in CANN's order. It reads no element of a tensor."""

cimport cython
from libc.stdint cimport int64_t

from pyascend._engine.axes cimport lay_out_like
from pyascend._engine.call cimport Call
from pyascend._engine.machine cimport multiply_overflows
from pyascend._engine.operand cimport Operand
from pyascend._engine.overlap cimport overlaps_itself
from pyascend._engine.reader cimport BORROWED, COPYABLE, WRITTEN, check_sound, read
from pyascend._engine.scalar cimport convert, fits_width, side_of_range
from pyascend._engine.verdicts cimport BY_VALUE, FIT_WIDTH, Verdict, judge, platform_index
from pyascend._engine.view cimport MAX_RANK, View, as_tuple, make_scalar
from pyascend._kernels.table cimport BOOL, U8, U64, DType, is_comparison

from pyascend import _dtypes
from pyascend._engine.operand import describe
from pyascend._errors import Refusal, aclnnStatus
from pyascend._kernels import table
from pyascend._operators import OPERATORS

cdef int64_t MAX_ELEMENTS = 1LL << 56  # leaves room to multiply by an item size or a cost


cdef int check_present(object value, str name) except -1:
    if value is None:
        raise Refusal(f"{name} is None; pass a tensor or a scalar",
                      aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)
    return 0


cdef int check_rank(Operand operand, str name) except -1:
    if operand.view.rank > MAX_RANK:
        raise Refusal(f"{name} has rank {operand.view.rank}; at most {<int>MAX_RANK} is allowed")
    return 0


cdef inline int64_t extent_within(const View* view, int rank, int axis) noexcept:
    axis -= rank - view.rank
    return view.shape[axis] if axis >= 0 else 1


cdef int broadcast(Call call, tuple names, View* result) except -1:
    cdef int64_t x, y, count = 1
    cdef bint too_many = False
    cdef int axis
    result.rank = max(call.a.view.rank, call.b.view.rank)
    for axis in range(result.rank):
        x = extent_within(&call.a.view, result.rank, axis)
        y = extent_within(&call.b.view, result.rank, axis)
        if x != y and x != 1 and y != 1:
            raise Refusal(
                f"{names[0]} has shape {call.a.shape} and {names[1]} has shape {call.b.shape}, "
                f"which do not broadcast: on axis {axis - result.rank} the sizes {x} and {y} "
                "must be equal, or one of them 1")
        result.shape[axis] = y if x == 1 else x
        call.empty |= result.shape[axis] == 0
        too_many |= multiply_overflows(count, max(result.shape[axis], 1), &count)
    if too_many or count > MAX_ELEMENTS:
        raise Refusal(f"{names[0]} and {names[1]} broadcast to shape "
                      f"{as_tuple(result.shape, result.rank)}; at most 2**56 elements are allowed")
    return 0


cdef int check_out_shape(Operand out, str name, const View* result) except -1:
    cdef bint same = out.view.rank == result.rank
    cdef int axis
    for axis in range(result.rank if same else 0):
        same &= out.view.shape[axis] == result.shape[axis]
    if not same:
        raise Refusal(f"{name} has shape {out.shape}, but it must have the broadcast shape "
                      f"{as_tuple(result.shape, result.rank)}")
    return 0


cdef int check_writable(Call call, str name) except -1:
    cdef Operand out = call.out
    if out.why_read_only is not None:
        raise Refusal(f"{name} {out.why_read_only}, but the result needs writable memory")
    if not call.empty and overlaps_itself(&out.view):
        raise Refusal(f"{name} overlaps itself (shape {out.shape}, strides {out.strides} bytes), "
                      "but each result needs memory of its own")
    return 0


cdef int settle_scalar(Call call, int side, int rule, str name) except -1:
    """Casts a scalar to the compute dtype once, rather than in every tile."""
    cdef View* scalar = &call.inputs[side]
    cdef int beyond = side_of_range(scalar, call.compute) if call.compute <= U64 else 0
    if beyond and rule == BY_VALUE:  # any two bytes in the same order give the same answer
        call.constant = True
        call.values[side], call.values[1 - side] = -(beyond > 0), -(beyond < 0)
        make_scalar(scalar, &call.values[side], U8)
        make_scalar(&call.inputs[1 - side], &call.values[1 - side], U8)
        return 0
    if beyond and rule == FIT_WIDTH and not fits_width(scalar, call.compute):
        raise Refusal(f"{name} is {(call.b if side else call.a).as_array()}, which does not fit "
                      f"the width of {_dtypes.ALL[call.compute]}, signed or unsigned")
    call.wraps = beyond != 0
    convert(scalar, call.compute, &call.values[side])
    return 0


cdef Operand requested_result(object dtype, Operand out, str name):
    """Stands in for a missing `out` while its dtype is judged."""
    dtype = _dtypes.from_user(dtype)
    if out is None:
        return describe(dtype, (), (), None, 0)
    if dtype != out.dtype:
        raise Refusal(f"dtype is {dtype} but {name} has dtype {out.dtype}; they must be the same")
    return out


@cython.final
cdef class Door:
    """One operator as one interface presents it: under which name, with which arguments.

    `names` are those of the two inputs and the output. With `borrows`, no input may be a copy.
    """

    def __init__(self, operator, str label, tuple names, *, bint in_place, bint borrows):
        self.operator, self.label, self.names, self.in_place = operator, label, names, in_place
        self.index = OPERATORS.index(operator)
        self.operation, self.swap = table.Operation[operator.kernel], operator.swaps_operands
        self.input_use = BORROWED if borrows else COPYABLE

    cdef Call check(self, a, b, out, dtype, platform):
        cdef Call call = Call.__new__(Call)
        cdef str a_name, b_name, out_name
        cdef Verdict verdict
        cdef View result
        a_name, b_name, out_name = self.names
        call.platform = platform_index(platform)
        check_present(a, a_name)
        check_present(b, b_name)
        call.a = read(a, a_name, WRITTEN if self.in_place else self.input_use)
        call.b = read(b, b_name, self.input_use)
        if self.in_place or out is not None:
            call.out = call.a if self.in_place else read(out, out_name, WRITTEN)
        cdef bint fresh = call.out is None
        if dtype is not None:
            call.out = requested_result(dtype, call.out, out_name)

        judge(&verdict, self.index, call.platform,
              (a_name, b_name, "the result") if fresh and dtype is not None else self.names,
              call.a, call.b, call.out)
        call.compute, call.operation, call.swap = <DType>verdict.compute, self.operation, self.swap

        check_rank(call.a, a_name)
        check_rank(call.b, b_name)
        broadcast(call, self.names, &result)
        if not fresh:
            check_rank(call.out, out_name)
            check_out_shape(call.out, out_name, &result)

        check_sound(call.a, a_name)
        check_sound(call.b, b_name)
        if fresh:
            if call.out is None:
                call.out = Operand.__new__(Operand)
                call.out.view.dtype = BOOL if is_comparison(self.operation) else call.compute
            result.data, result.dtype, result.swapped = (
                NULL, call.out.view.dtype, call.out.view.swapped)
            lay_out_like(&result, &call.a.view, &call.b.view)
            call.out.view = result
        else:
            check_sound(call.out, out_name)
            check_writable(call, out_name)

        call.inputs[0], call.inputs[1] = call.a.view, call.b.view
        if call.a.is_scalar != call.b.is_scalar:
            settle_scalar(call, call.b.is_scalar, verdict.scalar_rule,
                          b_name if call.b.is_scalar else a_name)
        return call

    def prepare(self, a, b, out=None, dtype=None, platform=None, *, bint allocate=False):
        """Checks and plans a call, or raises Refusal. Without `out` or `allocate` it cannot run."""
        cdef Call call = self.check(a, b, out, dtype, platform)
        if allocate:
            call.allocate()
        call.bind()
        return call
