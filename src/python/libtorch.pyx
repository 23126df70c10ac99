"""Short cuts into torch's own libraries, which spare a small call most of its time.

They are looked up by name in the torch that is loaded: its stable C interface, and three C++
functions, whose mangled names fix their signatures. With a torch that lacks one, each short cut
declines, and torch_tensors.pyx asks through Python.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t
from posix.dlfcn cimport dlsym

from codes cimport DTYPE_COUNT
from core.call.view cimport View, element_count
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
ctypedef int32_t (*Getter)(Handle, int64_t* value) noexcept
ctypedef int32_t (*EmptyStrided)(int64_t rank, const int64_t* shape, const int64_t* strides,
                                 int32_t dtype, int32_t device_type, int32_t device_index,
                                 Handle* made) noexcept
ctypedef int32_t (*Delete)(Handle) noexcept
ctypedef cpp_bool (*IsNeg)(Handle) noexcept
ctypedef cpp_bool (*IsKeyIncluded)(uint16_t key) noexcept
ctypedef object (*Wrap)(Handle)

cdef bint is_open = False
cdef Getter get_offset, get_storage_bytes
cdef EmptyStrided empty_strided
cdef Delete delete_handle
cdef IsNeg is_neg
cdef IsKeyIncluded is_key_included
cdef Wrap wrap
cdef int32_t cpu
cdef int32_t dtype_codes[DTYPE_COUNT]
cdef uint16_t watcher_keys[WATCHER_COUNT]


cdef void* find(void* library, str name) except NULL:
    cdef void* function = dlsym(library, name.encode())
    if function == NULL:
        raise AttributeError(name)
    return function


cdef int look_up(void* library, torch) except -1:
    global get_offset, get_storage_bytes, empty_strided, delete_handle, is_neg, is_key_included
    global wrap, cpu
    get_offset = <Getter>find(library, "aoti_torch_get_storage_offset")
    get_storage_bytes = <Getter>find(library, "aoti_torch_get_storage_size")
    empty_strided = <EmptyStrided>find(library, "aoti_torch_empty_strided")
    delete_handle = <Delete>find(library, "aoti_torch_delete_tensor_object")
    cpu = (<Constant>find(library, "aoti_torch_device_type_cpu"))()
    is_neg = <IsNeg>find(library, "_ZN2at6native6is_negERKNS_6TensorE")
    wrap = <Wrap>find(library, "_Z16THPVariable_WrapRKN2at10TensorBaseE")
    is_key_included = <IsKeyIncluded>find(
        library, "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE")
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


cdef bint read_facts(object tensor, TensorFacts* facts) except -1:
    """For an exact torch.Tensor that has a storage. Returns False if it declines."""
    if not is_open:
        return False
    cdef void* implementation = <void*><size_t>tensor._cdata
    facts.is_negated = is_neg(&implementation)
    return not (get_offset(&implementation, &facts.offset)
                or get_storage_bytes(&implementation, &facts.storage_bytes))


cdef object allocate(const View* view, const int64_t* strides):
    """A new CPU tensor with these strides, in elements. Returns None if it declines."""
    cdef int32_t dtype = dtype_codes[<int>view.dtype]
    cdef Handle made
    if not is_open or dtype == NO_CODE or not 0 < element_count(view) <= LARGEST_ALLOCATION:
        return None
    if empty_strided(view.rank, view.shape, strides, dtype, cpu, -1, &made):
        return None
    try:
        return wrap(made)
    finally:
        delete_handle(made)
