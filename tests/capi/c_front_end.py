"""The C libraries through ctypes, with the calling conventions of pyascend.acl and pyascend.aclnn.

So one script can drive either front end. Handles and device memory are ints, and None is null.
"""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_uint64, c_void_p

import numpy as np

import pyascend

library = ctypes.CDLL(str(pyascend.get_toolkit_path() / "lib64" / "libopapi.so"))
library.aclCreateTensor.restype = library.aclCreateScalar.restype = c_void_p
library.aclCreateIntArray.restype = c_void_p
library.aclGetRecentErrMsg.restype = library.aclrtGetSocName.restype = c_char_p


def word(value):
    """A pointer, a 64-bit integer or a double."""
    if isinstance(value, float):
        return ctypes.c_double(value)
    return c_void_p(value.ctypes.data if isinstance(value, np.ndarray) else value)


def int64s(values):
    return None if values is None else (c_int64 * len(values))(*values)


def aclCreateTensor(viewDims, dataType, strides, offset, format, storageDims, data):
    view = int64s(viewDims), c_uint64(len(viewDims)), c_int(dataType), int64s(strides)
    storage = int64s(storageDims), c_uint64(len(storageDims or ())), word(data)
    return library.aclCreateTensor(*view, c_int64(offset), c_int(format), *storage)


def aclCreateScalar(value, dataType):
    """`value` is a NumPy scalar of that type."""
    return library.aclCreateScalar(value.tobytes(), c_int(dataType))


def aclCreateIntArray(values):
    return library.aclCreateIntArray(int64s(values), c_uint64(len(values or ())))


def _array_getter(function):
    def get(tensor):
        values, count = ctypes.POINTER(c_int64)(), c_uint64()
        status = function(word(tensor), byref(values), byref(count))
        return status, None if status else tuple(values[: count.value])

    return get


aclGetViewShape = _array_getter(library.aclGetViewShape)
aclGetStorageShape = _array_getter(library.aclGetStorageShape)
aclGetViewStrides = _array_getter(library.aclGetViewStrides)


def aclGetRecentErrMsg():
    message = library.aclGetRecentErrMsg()
    return message and message.decode()


def aclrtGetSocName():
    name = library.aclrtGetSocName()
    return name and name.decode()


def aclrtMalloc(size, policy):
    memory = c_void_p()
    return library.aclrtMalloc(byref(memory), word(size), c_int(policy)), memory.value


def aclrtCreateStream():
    stream = c_void_p()
    return library.aclrtCreateStream(byref(stream)), stream.value


def __getattr__(name):
    function = getattr(library, name)

    def first_phase(*operands):
        size, executor = c_uint64(), c_void_p()
        status = function(*map(word, operands), byref(size), byref(executor))
        return status, size.value, executor.value

    if name.endswith("GetWorkspaceSize"):
        return first_phase
    return lambda *arguments: function(*map(word, arguments))
