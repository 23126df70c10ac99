"""A kernel for torch.isin. With few values to look for, it is a comparison with each of them."""

cimport cython
from libc.stdint cimport int64_t

from codes cimport BF16, BOOL, F16, is_float, is_real
from core.call.check cimport OperandInfo
from core.call.rules cimport WIDE_UNSIGNED_DTYPES, has_dtype
from core.call.view cimport MAX_RANK, element_count, flat_length
from pyascend._bindings.aten_fallback cimport Replacement
from pyascend._bindings.torch_tensors cimport is_plain_tensor, read_plain_tensor


cdef enum:
    FEWEST_ELEMENTS = 1 << 15  # with fewer, the calls would cost more than they save
    MOST_VALUES = 32  # up to here torch compares too; with more, it may sort


cdef int64_t count_if_usual(object tensor, OperandInfo* info) except -1:
    """0 for a tensor that some torch refuses, or promotes in a way of its own."""
    if not (is_plain_tensor(tensor) and read_plain_tensor(tensor, info, False)):
        return 0
    if not is_real(info.view.dtype) or info.view.dtype in (BOOL, F16, BF16):
        return 0
    if has_dtype(WIDE_UNSIGNED_DTYPES, info.view.dtype) or not 0 < info.view.rank <= MAX_RANK:
        return 0
    return element_count(&info.view)


cdef bint suits(object elements, object values) except -1:
    cdef OperandInfo a, b
    return (count_if_usual(elements, &a) >= FEWEST_ELEMENTS
            and 0 < count_if_usual(values, &b) <= MOST_VALUES
            and flat_length(&b.view)  # torch refuses some other layouts
            and is_float(a.view.dtype) == is_float(b.view.dtype))


@cython.final
cdef class IsinKernel(Replacement):
    cdef object run(self, tuple arguments, dict options):
        elements, values = arguments
        if not suits(elements, values):
            return None
        elements = elements.contiguous().view(-1).view(elements.shape)  # as the result must be
        first, *others = values.reshape(-1, 1).unbind()
        found = elements == first
        for value in others:
            found = found | (elements == value)
        return ~found if options.get("invert") else found
