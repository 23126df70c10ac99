"""Tensors and scalars. Creating one only describes it: the first phase that gets it judges it."""

from libc.limits cimport INT_MAX
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.string cimport memcpy, memset

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR,
    ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS, aclDataType, aclFormat, aclnnStatus, aclScalar,
    aclTensor,
)
from capi.ascendcl.blocks cimport Pointer, is_freed, locate
from capi.ascendcl.dtypes cimport aclDataTypeSize
from capi.ascendcl.entry cimport enter, leave, unlock
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport (
    SCALAR_HANDLE, TENSOR_HANDLE, HandleKind, destroy_handle, find_handle, open_handle,
    refuse_handle,
)
from capi.nnopbase.descriptions cimport open_tensor
from capi.tables cimport dtype_of, format_name, private_format_name
from codes cimport itemsize_of
from core.call.view cimport MAX_RANK, Span, View, make_row_major, span_of
from machine cimport multiply_overflows


cdef enum:
    LIMIT_BITS = 56  # of a size or a reach; leaves the core room to add and multiply in 64 bits


# ---- A tensor's description ----

cdef inline bint multiply_within_limit(int64_t x, int64_t y, int64_t* product) noexcept nogil:
    cdef int64_t limit = <int64_t>1 << LIMIT_BITS
    return not multiply_overflows(x, y, product) and -limit <= product[0] <= limit


cdef bint has_negative(const int64_t* sizes, uint64_t rank) noexcept nogil:
    cdef uint64_t axis
    for axis in range(rank):
        if sizes[axis] < 0:
            return True
    return False


cdef int64_t count_bytes(const int64_t* sizes, uint64_t rank, int64_t itemsize) noexcept nogil:
    """Of storageDims, or INT64_MAX for more than that."""
    cdef int64_t total = itemsize
    cdef uint64_t axis
    for axis in range(rank):
        if multiply_overflows(total, sizes[axis], &total):
            total = INT64_MAX
    return total


cdef bint lay_out(Tensor* tensor, const int64_t* strides, int64_t offset) noexcept nogil:
    """Fills in the strides, offset and reach, in bytes. Returns False if any is too large."""
    cdef View* view = &tensor.view
    cdef Placement* placement = &tensor.placement
    cdef int64_t itemsize = itemsize_of(view.dtype), count = 1, reach
    cdef bint is_empty = False
    cdef int axis
    for axis in range(view.rank):
        if view.shape[axis] == 0:
            is_empty = True
        elif not multiply_within_limit(count, view.shape[axis], &count):
            return False
    if is_empty:  # no element is ever addressed, so any strides and offset will do
        return True

    if strides == NULL:
        make_row_major(view)
    for axis in range(view.rank):
        if view.shape[axis] == 1:
            view.strides[axis] = 0
        elif strides != NULL and multiply_overflows(strides[axis], itemsize, &view.strides[axis]):
            return False
        if not multiply_within_limit(view.shape[axis] - 1, view.strides[axis], &reach):
            return False
    if not multiply_within_limit(offset, itemsize, &placement.offset):
        return False
    cdef Span span = span_of(view)
    placement.reach = Span(placement.offset + span.low, placement.offset + span.high)
    return placement.reach.high <= <int64_t>1 << LIMIT_BITS


cdef Flaw describe_view(Tensor* tensor, const int64_t* viewDims, const int64_t* strides,
                        int64_t offset) noexcept nogil:
    cdef View* view = &tensor.view
    cdef int axis
    if view.rank > MAX_RANK:  # which the core refuses
        return NO_FLAW
    for axis in range(view.rank):
        view.shape[axis] = viewDims[axis]
    if has_negative(viewDims, view.rank):
        return NEGATIVE_SIZE
    if not lay_out(tensor, strides, offset):
        return TOO_LARGE
    return NO_FLAW


cdef Flaw describe_storage(Tensor* tensor, const int64_t* storageDims,
                           uint64_t storageRank) noexcept nogil:
    cdef Span reach = tensor.placement.reach
    if format_name(tensor.format) == NULL:
        return UNKNOWN_FORMAT
    if private_format_name(tensor.format) != NULL:
        return PRIVATE_FORMAT
    if has_negative(storageDims, storageRank):
        return NEGATIVE_STORAGE_SIZE
    tensor.storage_size = -1
    if storageDims != NULL:
        tensor.storage_size = count_bytes(storageDims, storageRank, itemsize_of(tensor.view.dtype))
    if reach.low < 0 or 0 <= tensor.storage_size < reach.high:
        return OUTSIDE_STORAGE
    return NO_FLAW


cdef Flaw find_flaw(const Tensor* tensor) noexcept nogil:
    """In its description, or in its memory as that is now."""
    cdef const Pointer* storage = &tensor.placement.storage
    cdef Span reach = tensor.placement.reach
    if tensor.flaw != NO_FLAW:
        return tensor.flaw
    if is_freed(storage):
        return FREED
    if storage.block == NULL or reach.low == reach.high:
        return NO_FLAW
    if storage.offset + reach.low < 0 or storage.offset + reach.high > storage.block_size:
        return OUTSIDE_BLOCK
    return NO_FLAW


# ---- The public functions ----

cdef void* leave_with_handle(HandleKind kind, const void* content, size_t size) noexcept nogil:
    cdef void* handle = open_handle(kind, content, size)
    if handle == NULL:
        refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    unlock()
    return handle


cdef aclTensor* aclCreateTensor(
        const int64_t* viewDims, uint64_t viewRank, aclDataType dataType, const int64_t* strides,
        int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageRank,
        void* data) noexcept nogil:
    cdef Tensor tensor
    enter("aclCreateTensor")
    if viewDims == NULL and viewRank > 0:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "viewDims is null, but its rank is %lu", viewRank))
        return NULL
    if storageDims == NULL and storageRank > 0:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "storageDims is null, but its rank is %lu",
                     storageRank))
        return NULL
    memset(&tensor, 0, sizeof(tensor))
    tensor.data_type, tensor.format = dataType, format
    tensor.view.dtype, tensor.view.rank = dtype_of(dataType), min(viewRank, <uint64_t>INT_MAX)
    tensor.flaw = describe_view(&tensor, viewDims, strides, offset)
    if tensor.flaw == NO_FLAW:
        tensor.flaw = describe_storage(&tensor, storageDims, storageRank)
    tensor.placement.storage = locate(data)
    tensor.view.data = first_element(&tensor.placement)
    cdef aclTensor* handle = open_tensor(&tensor, viewDims, viewRank, strides, offset, storageDims,
                                         storageRank)
    unlock()
    return handle


cdef aclScalar* aclCreateScalar(void* value, aclDataType dataType) noexcept nogil:
    cdef Scalar scalar
    enter("aclCreateScalar")
    if value == NULL:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "value is null"))
        return NULL
    memset(&scalar, 0, sizeof(scalar))
    memcpy(scalar.value, value, aclDataTypeSize(dataType))
    scalar.data_type = dataType
    return <aclScalar*>leave_with_handle(SCALAR_HANDLE, &scalar, sizeof(scalar))


cdef aclnnStatus aclDestroyTensor(const aclTensor* tensor) noexcept nogil:
    if tensor == NULL:
        return ACLNN_SUCCESS
    enter("aclDestroyTensor")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "tensor", tensor, TENSOR_HANDLE))


cdef aclnnStatus aclDestroyScalar(const aclScalar* scalar) noexcept nogil:
    if scalar == NULL:
        return ACLNN_SUCCESS
    enter("aclDestroyScalar")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "scalar", scalar, SCALAR_HANDLE))


cdef aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) noexcept nogil:
    enter("aclGetRawTensorAddr")
    if tensor == NULL:
        return leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "tensor is null"))
    if addr == NULL:
        return leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "addr is null"))
    cdef const Tensor* found = <const Tensor*>find_handle(tensor, TENSOR_HANDLE)
    if found == NULL:
        return leave(refuse_handle(ACLNN_ERR_PARAM_INVALID, "tensor", tensor, TENSOR_HANDLE))
    addr[0] = found.placement.storage.address
    return leave(ACLNN_SUCCESS)
