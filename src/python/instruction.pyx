"""The operands of Ors or Ands, and the checks on them that every form shares."""

cimport cython
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from codes cimport Operation, is_bool_or_integer, itemsize_of
from core.scalar cimport cast_value, fits_width
from core.view cimport View
from pyascend._bindings.local_tensor cimport LocalTensor, as_local, bounded
from pyascend._bindings.settings cimport platform_index

from pyascend import _vector_rules
from pyascend._errors import Refusal
from pyascend._interop.reading import Use
from pyascend._rules.platforms import PLATFORMS


cdef enum:
    ALIGNMENT = 32

# The rules, read once: by platform, and then by form as a bit for each dtype.
cdef list buffer_sizes = [_vector_rules.buffer_bytes(p) or INT64_MAX for p in PLATFORMS]
cdef list dtype_bits = [
    [sum([1 << d for d in _vector_rules.dtypes(p, masked)]) for masked in (0, 1)]
    for p in PLATFORMS
]
cdef object borrowed = Use.BORROWED, written = Use.WRITTEN
cdef object default_config = _vector_rules.DEFAULT_BINARY_CONFIG


@cython.final
@cython.freelist(2)
cdef class Instruction:
    cdef int64_t limit(self, LocalTensor tensor) noexcept:
        """How many elements may be used: those of the tensor that the chip's buffer can hold."""
        cdef int64_t room = <int64_t>buffer_sizes[self.platform] - tensor.start
        return min(tensor.size, max(room, 0) // self.itemsize)

    cdef str beyond(self, LocalTensor tensor, str name, int64_t index):
        if index >= tensor.size:
            return f"element {index} of {name} is out of bounds, as it has {tensor.size} elements"
        cdef int64_t end = tensor.start + (index + 1) * self.itemsize
        return (f"element {index} of {name} ends {end} bytes into its array, beyond "
                f"{PLATFORMS[self.platform].name}'s Unified Buffer of "
                f"{buffer_sizes[self.platform] // 1024} KiB")

    cdef int read_scalar(self) except -1:
        """Only for a call that has work to do."""
        if not self.scalar.whole.info.is_scalar:
            if self.limit(self.scalar) < 1:
                raise Refusal(self.beyond(self.scalar, self.scalar_name, 0))
            memcpy(&self.value, self.scalar.data, self.itemsize)
        return 0


cdef int assign_sources(Instruction call, src0, src1, config) except -1:
    cdef LocalTensor first = as_local(src0, "src0", borrowed)
    cdef LocalTensor second = as_local(src1, "src1", borrowed)
    cdef bint scalar_last = True
    if config is not default_config:
        if not isinstance(config, _vector_rules.BinaryConfig):
            raise Refusal(f"config is {config!r}; it must be a BinaryConfig")
        scalar_last = bounded(config.scalarTensorIndex, "config.scalarTensorIndex", 1)
    if first.whole.info.is_scalar and second.whole.info.is_scalar:
        raise Refusal("src0 and src1 are both immediates; one of them must be a tensor")
    if first.whole.info.is_scalar or second.whole.info.is_scalar:
        scalar_last = second.whole.info.is_scalar
    call.vector, call.scalar = (first, second) if scalar_last else (second, first)
    call.vector_name, call.scalar_name = ("src0", "src1") if scalar_last else ("src1", "src0")
    return 0


cdef int check_same_dtype(Instruction call, LocalTensor tensor, str name) except -1:
    if tensor.whole.info.view.dtype != call.dtype:
        raise Refusal(f"{name} has dtype {tensor.whole.dtype} but dst has {call.dst.whole.dtype}; "
                      "all tensors must share one dtype")
    return 0


cdef int check_aligned(LocalTensor tensor, str name) except -1:
    if tensor.start % ALIGNMENT:
        raise Refusal(f"{name} starts {tensor.start} bytes into its array, but must be aligned to "
                      f"a {<int>ALIGNMENT}-byte boundary")
    return 0


cdef int read_immediate(Instruction call) except -1:
    cdef View immediate = call.scalar.whole.info.view
    if not is_bool_or_integer(immediate.dtype) or not fits_width(&immediate, call.dtype):
        found = call.scalar.whole.as_array() if is_bool_or_integer(immediate.dtype) else call.scalar.whole.dtype
        raise Refusal(f"the immediate {call.scalar_name} is {found}; it must be an integer that "
                      f"fits {8 * call.itemsize} bits, signed or unsigned")
    cast_value(&immediate, call.dtype, &call.value)
    return 0


cdef Instruction decode(Operation operation, dst, src0, src1, config, platform, bint masked):
    cdef Instruction call = Instruction.__new__(Instruction)
    call.operation, call.platform = operation, platform_index(platform)
    cdef int allowed = (<list>dtype_bits[call.platform])[masked]
    if not allowed:
        raise _vector_rules.no_instruction(PLATFORMS[call.platform])
    call.dst = as_local(dst, "dst", written)
    if call.dst.whole.why_read_only is not None:
        raise Refusal(f"dst {call.dst.whole.why_read_only}, but must be a writable tensor")
    call.dtype, call.itemsize = call.dst.whole.info.view.dtype, itemsize_of(call.dst.whole.info.view.dtype)
    if not allowed >> call.dtype & 1:
        raise _vector_rules.wrong_dtype(PLATFORMS[call.platform], masked, call.dst.whole.dtype)
    assign_sources(call, src0, src1, config)
    check_same_dtype(call, call.vector, call.vector_name)
    if call.scalar.whole.info.is_scalar:
        read_immediate(call)
    else:
        check_same_dtype(call, call.scalar, call.scalar_name)
    check_aligned(call.dst, "dst")
    check_aligned(call.vector, call.vector_name)
    return call
