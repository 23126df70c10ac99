"""Short cuts into torch's own libraries, which spare a small call most of its time.

They are looked up by name in the torch that is loaded: its stable C interface, and four C++
functions, whose mangled names fix their signatures. With a torch that lacks one, as those before
2.10 do, each short cut declines, and torch_tensors.pyx asks through Python.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t
from posix.dlfcn cimport dlsym

from codes cimport DTYPE_COUNT, NO_DTYPE, DType, itemsize_of
from core.call.view cimport MAX_RANK, View, element_count
from machine cimport find_loaded_library

import os

from pyascend._rules import dtypes


cdef extern from *:
    ctypedef bint cpp_bool "_Bool"


cdef enum:
    WATCHER_COUNT = 4
    NO_CODE = -1
    LARGEST_ALLOCATION = 1 << 24  # elements; if memory ran out, the short cut would log it


# An at::Tensor is one pointer, to what Python shows as `_cdata`. A handle points at an at::Tensor.
ctypedef void** Handle
ctypedef int32_t (*Constant)() noexcept
ctypedef int32_t (*Getter)(Handle, void* value) noexcept  # returns 0 if it has stored the value
ctypedef int32_t (*EmptyStrided)(int64_t rank, const int64_t* shape, const int64_t* strides,
                                 int32_t dtype, int32_t device_type, int32_t device_index,
                                 Handle* made) noexcept
ctypedef int32_t (*Index)(Handle, Handle** indices, int64_t count, Handle* made) noexcept nogil
ctypedef int32_t (*Delete)(Handle) noexcept
ctypedef cpp_bool (*Predicate)(Handle) noexcept
ctypedef cpp_bool (*IsKeyIncluded)(uint16_t key) noexcept
ctypedef object (*Wrap)(Handle)

cdef bint is_open = False
cdef Getter get_layout, get_device, get_dtype, get_rank, get_shape, get_strides
cdef Getter get_const_data, get_mutable_data, get_offset, get_storage_bytes
cdef EmptyStrided empty_strided
cdef Index cpu_index  # NULL before torch 2.13: an older one would log each error
cdef Delete delete_handle
cdef Predicate is_neg, is_inference
cdef IsKeyIncluded is_key_included
cdef Wrap wrap
cdef int32_t cpu, strided
cdef int32_t dtype_codes[DTYPE_COUNT]
cdef uint16_t watcher_keys[WATCHER_COUNT]


cdef void* find(void* library, str name) except NULL:
    cdef void* function = dlsym(library, name.encode())
    if function == NULL:
        raise AttributeError(name)
    return function


cdef int look_up(void* library, torch) except -1:
    global get_layout, get_device, get_dtype, get_rank, get_shape, get_strides
    global get_const_data, get_mutable_data, get_offset, get_storage_bytes
    global empty_strided, delete_handle, is_neg, is_inference, is_key_included, wrap, cpu, strided
    global cpu_index
    get_layout = <Getter>find(library, "aoti_torch_get_layout")
    get_device = <Getter>find(library, "aoti_torch_get_device_type")
    get_dtype = <Getter>find(library, "aoti_torch_get_dtype")
    get_rank = <Getter>find(library, "aoti_torch_get_dim")
    get_shape = <Getter>find(library, "aoti_torch_get_sizes")
    get_strides = <Getter>find(library, "aoti_torch_get_strides")
    get_const_data = <Getter>find(library, "torch_get_const_data_ptr")
    get_mutable_data = <Getter>find(library, "torch_get_mutable_data_ptr")
    get_offset = <Getter>find(library, "aoti_torch_get_storage_offset")
    get_storage_bytes = <Getter>find(library, "aoti_torch_get_storage_size")
    empty_strided = <EmptyStrided>find(library, "aoti_torch_empty_strided")
    delete_handle = <Delete>find(library, "aoti_torch_delete_tensor_object")
    cpu = (<Constant>find(library, "aoti_torch_device_type_cpu"))()
    strided = (<Constant>find(library, "aoti_torch_layout_strided"))()
    is_neg = <Predicate>find(library, "_ZN2at6native6is_negERKNS_6TensorE")
    is_inference = <Predicate>find(library, "_ZN2at6native12is_inferenceERKNS_6TensorE")
    wrap = <Wrap>find(library, "_Z16THPVariable_WrapRKN2at10TensorBaseE")
    is_key_included = <IsKeyIncluded>find(
        library, "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE")
    if dlsym(library, "torch_exception_get_what"):
        cpu_index = <Index>find(library, "aoti_torch_cpu_index_Tensor")
    for dtype in dtypes.ALL:
        getter = <Constant>dlsym(library, f"aoti_torch_dtype_{dtype.numpy_name}".encode())
        dtype_codes[<int>dtype] = getter() if getter else NO_CODE
    # Dispatch modes, torch.jit.trace, torch.func and torch.export each include a key of their own.
    for i, name in enumerate(("Python", "Tracer", "FuncTorchDynamicLayerFrontMode", "PreDispatch")):
        watcher_keys[i] = int(torch._C._parse_dispatch_key(name))
    return 0


def use_short_cuts(torch):
    """Those of this torch, or none for None. Returns whether they are in use."""
    global is_open
    is_open = False
    if torch is None:
        return False
    cdef void* library = find_loaded_library(os.fsencode(torch._C.__file__))
    if library == NULL:
        return False
    try:
        look_up(library, torch)
    except (AttributeError, TypeError):
        return False
    is_open = True
    return True


cdef bint is_surely_eager() noexcept:
    """True if nothing watches this thread's calls. False says only that something may."""
    cdef int i
    if not is_open:
        return False
    for i in range(WATCHER_COUNT):
        if is_key_included(watcher_keys[i]):
            return False
    return True


cdef DType dtype_of(int32_t code) noexcept:
    cdef int dtype
    for dtype in range(DTYPE_COUNT):
        if dtype_codes[dtype] == code:
            return <DType>dtype
    return NO_DTYPE


cdef bint read_tensor(object tensor, View* view, TensorFacts* facts, bint is_written) except -1:
    """For an exact torch.Tensor. Returns False if it declines, as it does for any unusual one."""
    if not is_open:
        return False
    cdef void* implementation = <void*><size_t>tensor._cdata
    cdef Handle handle = &implementation
    cdef Getter get_data = get_mutable_data if is_written else get_const_data
    cdef int32_t layout, device, dtype
    cdef int64_t rank, axis
    cdef const int64_t* shape
    cdef const int64_t* strides
    if get_layout(handle, &layout) or get_device(handle, &device) or get_dtype(handle, &dtype):
        return False
    view.dtype, view.byte_swapped = dtype_of(dtype), False
    if layout != strided or device != cpu or view.dtype == NO_DTYPE:
        return False
    if (get_rank(handle, &rank) or get_shape(handle, &shape) or get_strides(handle, &strides)
            or get_data(handle, &view.data) or get_offset(handle, &facts.offset)
            or get_storage_bytes(handle, &facts.storage_bytes)):
        return False
    view.rank = rank
    for axis in range(min(rank, <int64_t>MAX_RANK)):
        view.shape[axis] = shape[axis]
        view.strides[axis] = <uint64_t>strides[axis] * itemsize_of(view.dtype)
    facts.is_negated, facts.is_inference = is_neg(handle), is_inference(handle)
    return True


cdef object allocate(View* view, const int64_t* strides):
    """Gives the view a new CPU tensor with these strides, in elements. None if it declines."""
    cdef int32_t dtype = dtype_codes[<int>view.dtype]
    cdef Handle made
    if not is_open or dtype == NO_CODE or element_count(view) > LARGEST_ALLOCATION:
        return None
    if empty_strided(view.rank, view.shape, strides, dtype, cpu, -1, &made):
        return None
    try:
        return None if get_mutable_data(made, &view.data) else wrap(made)
    finally:
        delete_handle(made)


cdef object index_tensor(object tensor, list indices):
    """torch's CPU kernel for `tensor[indices]`, past the dispatcher. None if it declines or fails.

    All are exact torch.Tensors, but an index may be None.
    """
    cdef void* implementation = <void*><size_t>tensor._cdata
    cdef void* implementations[MAX_RANK]
    cdef Handle handles[MAX_RANK]
    cdef Handle* optional_handles[MAX_RANK]
    cdef Handle made
    cdef int64_t count = len(indices), i
    cdef int32_t status
    if not is_open or cpu_index == NULL or count > MAX_RANK:
        return None
    for i in range(count):
        optional_handles[i] = NULL
        if indices[i] is not None:
            implementations[i] = <void*><size_t>indices[i]._cdata
            handles[i], optional_handles[i] = &implementations[i], &handles[i]
    with nogil:
        status = cpu_index(&implementation, optional_handles, count, &made)
    if status:
        return None
    try:
        return wrap(made)
    finally:
        delete_handle(made)
