"""Reads and makes torch tensors cheaply. pyascend/_interop/torch.py has the harder cases.

torch is no dependency of the build: all that is used of it is looked up by `connect`.

A copy-on-write tensor shares its memory until something asks for an address to write to. So an
address is always asked for as either one to read or one to write. The latter can move the tensor,
so a caller reads the tensor that it will write before the others, which may be views of it.
"""

from libc.stdint cimport int64_t, uint64_t

from codes cimport NO_DTYPE, DType, itemsize_of
from core.call.check cimport OperandInfo, describe_tensor
from core.call.view cimport MAX_RANK, View, element_count, shifted, span_of
from core.run.torch_threads cimport find_torch_threads
from machine cimport prefer_huge_pages
from pyascend._bindings.libtorch cimport TensorFacts, allocate, is_surely_eager, read_tensor
from pyascend._bindings.operand cimport Operand, as_tuple

import os

from pyascend._bindings.dlpack import BadExport
from pyascend._bindings.libtorch import use_short_cuts
from pyascend._rules import dtypes


cdef enum:
    HUGE_PAGES_FROM = 4 << 20  # bytes, as in NumPy


cdef object tensor_type = None, parameter_type = None
cdef tuple torch_dtypes  # by code
# Looking these up in each call would be a tenth of a small one.
cdef object untyped_storage, increment_version, is_inference_mode, forward_ad
cdef object const_data_ptr, ignoring_subclass, empty_strided, cpu
cdef object has_names  # None in a torch that has no named tensors
cdef object count_dispatch_modes, is_tracing, are_transforms_active, has_key, pre_dispatch


def connect(torch):
    """Until this is called, no value counts as a plain tensor."""
    global tensor_type, parameter_type, torch_dtypes, has_names
    global untyped_storage, increment_version, is_inference_mode, forward_ad
    global const_data_ptr, ignoring_subclass, empty_strided, cpu
    global count_dispatch_modes, is_tracing, are_transforms_active, has_key, pre_dispatch
    torch_dtypes = tuple([getattr(torch, code.numpy_name, None) for code in dtypes.ALL])
    untyped_storage, increment_version = torch.Tensor.untyped_storage, torch._C._increment_version
    is_inference_mode = torch.is_inference_mode_enabled
    const_data_ptr = getattr(torch.Tensor, "const_data_ptr", torch.Tensor.data_ptr)
    ignoring_subclass = torch._C.DisableTorchFunctionSubclass
    empty_strided, cpu = torch.empty_strided, torch.device("cpu")
    forward_ad, has_names = torch.autograd.forward_ad, getattr(torch.Tensor, "has_names", None)
    count_dispatch_modes, is_tracing = torch._C._len_torch_dispatch_stack, torch._C._is_tracing
    are_transforms_active = torch._C._are_functorch_transforms_active
    has_key = torch._C._dispatch_tls_is_dispatch_key_included
    pre_dispatch = torch._C.DispatchKey.PreDispatch  # export's modes are not on the stack
    use_short_cuts(torch)
    find_torch_threads(os.fsencode(torch._C.__file__))
    tensor_type, parameter_type = torch.Tensor, torch.nn.Parameter


cdef bint is_plain_tensor(object value) noexcept:
    return type(value) is tensor_type or type(value) is parameter_type


cpdef bint runs_eagerly() except -1:
    """Whether nothing in torch is watching, recording or transforming this thread's calls."""
    if is_surely_eager():
        return True
    return not (count_dispatch_modes() or is_tracing() or are_transforms_active()
                or has_key(pre_dispatch))


cpdef int mark_written(object tensor) except -1:
    """Tells autograd, so that a backward pass which saved the old values raises."""
    if tensor is not None:
        increment_version((tensor,))
    return 0


cdef int read_through_python(object tensor, View* view, TensorFacts* facts,
                             bint is_written) except -1:
    """It asks torch.Tensor's own methods, since a subclass's need not describe the memory."""
    cdef int axis
    if not tensor.is_cpu:
        raise BadExport(f"is on device {tensor.device}; move it to the CPU first")
    dtype = tensor_type.dtype.__get__(tensor)
    shape, strides = tensor_type.size(tensor), tensor_type.stride(tensor)
    address = tensor_type.data_ptr(tensor) if is_written else const_data_ptr(tensor)
    view.data, view.byte_swapped, view.rank = <char*><size_t>address, False, len(shape)
    view.dtype = <DType>torch_dtypes.index(dtype) if dtype in torch_dtypes else NO_DTYPE
    for axis in range(min(view.rank, <int>MAX_RANK)):
        view.shape[axis] = shape[axis]
        view.strides[axis] = <uint64_t>strides[axis] * itemsize_of(view.dtype)
    facts.offset = tensor_type.storage_offset(tensor)
    facts.storage_bytes = untyped_storage(tensor).nbytes()
    facts.is_negated = tensor_type.is_neg(tensor)
    facts.is_inference = tensor_type.is_inference(tensor)
    return 0


cdef int view_tensor(object tensor, OperandInfo* info, TensorFacts* facts,
                     bint is_written) except -1:
    cdef View* view = &info.view
    cdef int64_t offset
    describe_tensor(info, False)
    if not (is_plain_tensor(tensor) and read_tensor(tensor, view, facts, is_written)):
        with ignoring_subclass():
            read_through_python(tensor, view, facts, is_written)
    if view.dtype != NO_DTYPE and view.rank <= MAX_RANK and element_count(view):
        offset = facts.offset * itemsize_of(view.dtype)
        # As in a fake or functionalised tensor, or one whose storage has been resized to nothing.
        if view.data == NULL or shifted(view.data, -offset) == NULL:
            raise BadExport("has elements but no memory")
        info.is_unsound = facts.storage_bytes < offset + span_of(view).high
    return 0


cdef object storage_of(object value):
    """What keeps a tensor's memory alive even if another thread points the tensor elsewhere."""
    return untyped_storage(value) if is_plain_tensor(value) else None


def from_tensor(tensor, bint is_written):
    """An operand for the bytes of a tensor, whatever torch takes them to mean."""
    cdef Operand operand = Operand.__new__(Operand)
    cdef TensorFacts facts
    view_tensor(tensor, &operand.info, &facts, is_written)
    operand.owner, operand.torch_tensor = untyped_storage(tensor), tensor
    if operand.info.is_unsound:
        operand.why_unsound = "reaches outside its storage, which has been shrunk or freed"
    if operand.info.view.dtype == NO_DTYPE:
        operand.unknown_dtype = tensor.dtype
    return operand


cdef bint may_have_gradient(object tensor) except -1:
    """In reverse or in forward mode."""
    return tensor.requires_grad or forward_ad._current_level >= 0


cdef bint read_plain_tensor(object tensor, OperandInfo* info, bint is_written) except -1:
    """Returns False if the tensor is more than its bytes, or is unfit for this use."""
    cdef TensorFacts facts
    try:
        view_tensor(tensor, info, &facts, is_written)
    except Exception:  # the general path meets it again, and words it
        return False
    if is_written:
        if may_have_gradient(tensor) or (facts.is_inference and not is_inference_mode()):
            return False
    return not (facts.is_negated or (has_names is not None and has_names(tensor)))


cdef object allocate_through_python(const View* view, const int64_t* strides):
    try:
        return empty_strided(as_tuple(view.shape, view.rank), as_tuple(strides, view.rank),
                             dtype=torch_dtypes[<int>view.dtype], device=cpu)
    except RuntimeError as error:  # which is how torch's allocator fails
        raise MemoryError(str(error)) from None


cdef object new_tensor(View* view):
    """Gives memory to a dense view that has none, as an ordinary tensor."""
    cdef int64_t strides[MAX_RANK]
    cdef OperandInfo made
    cdef TensorFacts facts
    cdef int axis
    for axis in range(view.rank):
        strides[axis] = view.strides[axis] // itemsize_of(view.dtype)
    tensor = allocate(view, strides)
    if tensor is None:
        tensor = allocate_through_python(view, strides)
        view_tensor(tensor, &made, &facts, True)  # a mode may have given it no memory
        view.data = made.view.data
    view.byte_swapped = False
    cdef int64_t size = element_count(view) * itemsize_of(view.dtype)
    if size >= HUGE_PAGES_FROM:  # or page faults would take longer than the call
        prefer_huge_pages(view.data, size)
    return tensor
