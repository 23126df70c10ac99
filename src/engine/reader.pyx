"""Makes an operand of whatever the caller passed. It imports none of the libraries it knows."""

cimport numpy as cnp
from cpython.buffer cimport PyObject_CheckBuffer
from libc.stdint cimport int64_t, uint64_t

from pyascend._engine.dlpack cimport exchange_api, off_the_cpu, read_dlpack, read_exchanged
from pyascend._engine.operand cimport Operand, view_array, view_numpy_scalar
from pyascend._engine.view cimport MAX_RANK, View, element_count, make_scalar, shifted, span_of
from pyascend._kernels.table cimport BOOL, C128, DTYPE_COUNT, F64, I64, U64, DType, itemsize_of

import sys

import numpy as np

from pyascend._errors import Refusal

cnp.import_array()

cdef dict modules = sys.modules
cdef object ndarray = np.ndarray, numpy_scalar = np.generic
cdef object torch_tensor_type = None, torch_api, increment_version
# Looking these up on each tensor would be a tenth of a small call.
cdef object is_neg, untyped_storage, storage_offset, storage_bytes


cdef bint is_instance(object value, str module, str name) except -1:
    """Of a class that nobody can have an instance of unless its module is imported."""
    cls = getattr(modules.get(module), name, None)
    return cls is not None and isinstance(value, cls)


cdef int read_scalar(Operand operand, object value, str name) except -1:
    cdef DType dtype = C128
    operand.is_scalar, operand.why_read_only = True, "is a scalar"
    if isinstance(value, float):
        dtype, (<double*>&operand.value)[0] = F64, value
    elif isinstance(value, bool):
        dtype, (<unsigned char*>&operand.value)[0] = BOOL, value is True
    elif isinstance(value, int):
        try:
            dtype, operand.value = I64, <int64_t>value
        except OverflowError:
            if value >> 64:
                bits = (~value).bit_length() + 1 if value < 0 else value.bit_length()
                raise Refusal(
                    f"{name} is an int of {bits} bits, but it must fit int64 or uint64") from None
            dtype, operand.value = U64, <uint64_t>value
    elif isinstance(value, numpy_scalar):
        view_numpy_scalar(operand, value)
        dtype = operand.view.dtype
    make_scalar(&operand.view, &operand.value, dtype)
    return 0


cdef bint is_torch_tensor(object value) except -1:
    global torch_tensor_type, torch_api, increment_version
    global is_neg, untyped_storage, storage_offset, storage_bytes
    if torch_tensor_type is None:
        if not is_instance(value, "torch", "Tensor"):
            return False
        torch = modules["torch"]
        torch_api = exchange_api(torch.Tensor)
        increment_version = torch.autograd.graph.increment_version
        if torch_api is not None:  # in so new a torch, that only wraps this
            increment_version = getattr(torch._C, "_increment_version", increment_version)
        is_neg, untyped_storage = torch.Tensor.is_neg, torch.Tensor.untyped_storage
        storage_offset, storage_bytes = torch.Tensor.storage_offset, torch.UntypedStorage.nbytes
        torch_tensor_type = torch.Tensor
    return isinstance(value, torch_tensor_type)


cpdef int mark_written(object torch_tensor) except -1:
    """Tells autograd, so that a backward pass which saved the old values raises."""
    if torch_tensor is not None:
        increment_version((torch_tensor,) if torch_api is not None else torch_tensor)
    return 0


cdef int read_torch(Operand operand, object tensor, str name, Use use) except -1:
    cdef View* view = &operand.view
    cdef bint read_only
    cdef int64_t offset
    operand.torch_tensor = tensor
    if is_neg(tensor):  # DLPack would drop the pending negation
        tensor = tensor.resolve_neg()
        operand.why_read_only = "is a lazily negated view (call .resolve_neg() on it)"
    try:
        if torch_api is None:
            read_dlpack(tensor.detach(), name, view, &read_only)
        else:
            read_exchanged(torch_api, tensor, name, view)
    except Exception:
        if tensor.device.type != "cpu":
            raise off_the_cpu(name, tensor.device) from None
        raise
    if use != COPYABLE and view.dtype > U64 and tensor.requires_grad:  # no integer can
        operand.why_read_only = "requires grad (pass its .detach())"
    operand.owner = untyped_storage(tensor)
    if view.dtype == DTYPE_COUNT:
        operand.unknown_dtype = tensor.dtype
    elif view.rank <= MAX_RANK and element_count(view):
        offset = <int64_t>storage_offset(tensor) * itemsize_of(view.dtype)
        if shifted(view.data, -offset) == NULL:  # as in a fake or functionalised tensor
            raise Refusal(f"{name} has elements but no memory")
        if <int64_t>storage_bytes(operand.owner) < offset + span_of(view).high:
            operand.fault = "reaches outside its storage, which has been shrunk or freed"
    return 0


cdef int check_sound(Operand operand, str name) except -1:
    """That its memory is there, even if the operand was made long ago."""
    if operand.fault is not None:
        raise Refusal(f"{name} {operand.fault}")
    if (operand.torch_tensor is not None and type(operand.owner) is ndarray and operand.owner.size
            and operand.torch_tensor.data_ptr() != <size_t>(<cnp.ndarray>operand.owner).data):
        raise Refusal(f"{name} wraps a torch tensor whose memory has since moved; wrap it again")
    return 0


cdef int read_producer(Operand operand, object array, str name) except -1:
    cdef bint read_only
    operand.owner = read_dlpack(array, name, &operand.view, &read_only)
    # JAX's arrays are immutable, but its export does not say so.
    if read_only or is_instance(array, "jax", "Array"):
        operand.why_read_only = "is read-only"
    if operand.view.dtype == DTYPE_COUNT:
        operand.unknown_dtype = getattr(array, "dtype", "unknown")
    return 0


cdef int read_converted(Operand operand, object value, str name, Use use) except -1:
    if use != COPYABLE and is_instance(value, "dask.array", "Array"):
        raise Refusal(f"{name} is a lazy Dask array, which has no memory to use; compute it first")
    array = np.asanyarray(value)
    # A second conversion lands elsewhere if conversions copy.
    if use != COPYABLE and (isinstance(value, (list, tuple)) or (
            array.size and not np.may_share_memory(array, np.asarray(value)))):
        raise Refusal(f"{name} is a {type(value).__name__}, which has no memory to use in place; "
                      "pass an array, a CPU tensor or a buffer")
    return read_other(operand, array, name, use)


cdef int read_other(Operand operand, object value, str name, Use use) except -1:
    if isinstance(value, cnp.ndarray):
        if is_instance(value, "numpy.ma", "MaskedArray"):
            raise Refusal(f"{name} is a masked array, whose mask would be lost; "
                          "pass its .filled(value) or its .data")
        return view_array(operand, value)
    if is_torch_tensor(value):
        return read_torch(operand, value, name, use)
    if isinstance(value, (numpy_scalar, int, float, complex)):
        return read_scalar(operand, value, name)
    if hasattr(value, "__dlpack__"):
        try:
            return read_producer(operand, value, name)
        except (BufferError, TypeError):  # it may still convert, as Arrow's bit-packed bools do
            if not hasattr(value, "__array__"):
                raise
    if PyObject_CheckBuffer(value):
        return view_array(operand, np.asarray(memoryview(value)))
    return read_converted(operand, value, name, use)


cpdef Operand read(object value, str name, Use use):
    if type(value) is Operand:
        return <Operand>value
    cdef Operand operand = Operand.__new__(Operand)
    if type(value) is ndarray:
        view_array(operand, value)
    elif type(value) is float or type(value) is int:
        read_scalar(operand, value, name)
    else:
        try:
            read_other(operand, value, name, use)
        except (Refusal, MemoryError):
            raise
        except Exception as error:
            raise Refusal(f"{name} is a {type(value).__name__} that cannot be read as an array: "
                          f"{str(error).partition(chr(10))[0]}") from error
    return operand
