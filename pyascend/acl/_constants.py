"""The runtime's enums, with CANN's values."""

from __future__ import annotations

from enum import IntEnum

from pyascend import _dtypes


class aclError(IntEnum):
    """What a runtime call returns."""

    ACL_SUCCESS = 0
    ACL_ERROR_INVALID_PARAM = 100000
    ACL_ERROR_REPEAT_INITIALIZE = 100002
    ACL_ERROR_REPEAT_FINALIZE = 100037
    ACL_ERROR_RT_PARAM_INVALID = 107000
    ACL_ERROR_RT_INVALID_DEVICEID = 107001
    ACL_ERROR_RT_CONTEXT_NULL = 107002
    ACL_ERROR_RT_MEMORY_ALLOCATION = 207001
    ACL_ERROR_RT_CONTEXT_RELEASE_ERROR = 507007


class aclDataType(IntEnum):
    ACL_DT_UNDEFINED = -1
    ACL_FLOAT = 0
    ACL_FLOAT16 = 1
    ACL_INT8 = 2
    ACL_INT32 = 3
    ACL_UINT8 = 4
    ACL_INT16 = 6
    ACL_UINT16 = 7
    ACL_UINT32 = 8
    ACL_INT64 = 9
    ACL_UINT64 = 10
    ACL_DOUBLE = 11
    ACL_BOOL = 12
    ACL_STRING = 13
    ACL_COMPLEX64 = 16
    ACL_COMPLEX128 = 17
    ACL_BF16 = 27


class aclFormat(IntEnum):
    ACL_FORMAT_UNDEFINED = -1
    ACL_FORMAT_NCHW = 0
    ACL_FORMAT_NHWC = 1
    ACL_FORMAT_ND = 2
    ACL_FORMAT_NC1HWC0 = 3
    ACL_FORMAT_FRACTAL_Z = 4
    ACL_FORMAT_HWCN = 16
    ACL_FORMAT_NDHWC = 27
    ACL_FORMAT_FRACTAL_NZ = 29
    ACL_FORMAT_NCDHW = 30
    ACL_FORMAT_NDC1HWC0 = 32
    ACL_FORMAT_NC = 35
    ACL_FORMAT_NCL = 47


class aclrtMemcpyKind(IntEnum):
    ACL_MEMCPY_HOST_TO_HOST = 0
    ACL_MEMCPY_HOST_TO_DEVICE = 1
    ACL_MEMCPY_DEVICE_TO_HOST = 2
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3
    ACL_MEMCPY_DEFAULT = 4


class aclrtMemMallocPolicy(IntEnum):
    ACL_MEM_MALLOC_HUGE_FIRST = 0
    ACL_MEM_MALLOC_HUGE_ONLY = 1
    ACL_MEM_MALLOC_NORMAL_ONLY = 2


ENUMS = (aclError, aclDataType, aclFormat, aclrtMemcpyKind, aclrtMemMallocPolicy)

PRIVATE_FORMATS = (
    aclFormat.ACL_FORMAT_NC1HWC0,
    aclFormat.ACL_FORMAT_FRACTAL_Z,
    aclFormat.ACL_FORMAT_FRACTAL_NZ,
    aclFormat.ACL_FORMAT_NDC1HWC0,
)

NUMPY_DTYPES = {
    aclDataType.ACL_BOOL: _dtypes.BOOL,
    aclDataType.ACL_INT8: _dtypes.I8,
    aclDataType.ACL_UINT8: _dtypes.U8,
    aclDataType.ACL_INT16: _dtypes.I16,
    aclDataType.ACL_UINT16: _dtypes.U16,
    aclDataType.ACL_INT32: _dtypes.I32,
    aclDataType.ACL_UINT32: _dtypes.U32,
    aclDataType.ACL_INT64: _dtypes.I64,
    aclDataType.ACL_UINT64: _dtypes.U64,
    aclDataType.ACL_FLOAT16: _dtypes.F16,
    aclDataType.ACL_BF16: _dtypes.BF16,
    aclDataType.ACL_FLOAT: _dtypes.F32,
    aclDataType.ACL_DOUBLE: _dtypes.F64,
    aclDataType.ACL_COMPLEX64: _dtypes.C64,
    aclDataType.ACL_COMPLEX128: _dtypes.C128,
}
