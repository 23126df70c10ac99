"""pyascend.acl: the device, streams, memory and scalars."""

import ctypes
import threading

import numpy as np
import pytest

from pyascend import acl, aclnn, get_toolkit_path
from reference.samples import failed

COPY = acl.ACL_MEMCPY_DEFAULT


def test_constants_have_canns_values():
    assert [acl.ACL_FLOAT, acl.ACL_INT16, acl.ACL_BF16, acl.ACL_COMPLEX128] == [0, 6, 27, 17]
    assert [acl.ACL_FORMAT_ND, acl.ACL_FORMAT_FRACTAL_NZ, acl.ACL_FORMAT_NCL] == [2, 29, 47]
    assert [acl.ACL_MEMCPY_DEVICE_TO_HOST, acl.ACL_MEM_MALLOC_NORMAL_ONLY] == [2, 2]
    assert acl.ACL_ERROR_RT_CONTEXT_NULL is acl.aclError(107002)
    assert [*aclnn.aclnnStatus] == [0, 161001, 161002, 361001, 561000]


def test_init_and_finalize_alternate():
    calls = [acl.aclInit, acl.aclInit, acl.aclFinalize, acl.aclFinalize]
    assert [call() for call in calls * 2] == [0, 100002, 0, 100037] * 2


def test_setting_the_device_is_counted():
    assert failed(acl.aclrtMalloc(8), 107002, "call aclrtSetDevice")
    assert acl.aclrtCreateStream() == (107002, None)
    for bad in (1, -1, None, 2**70):
        assert acl.aclrtSetDevice(bad) == acl.aclrtResetDevice(bad) == 107001
    assert [acl.aclrtSetDevice(0) for _ in range(2)] == [0, 0]
    assert [acl.aclrtResetDevice(0) for _ in range(3)] == [0, 0, 507007]


def test_python_and_c_share_the_device():
    c = ctypes.CDLL(str(get_toolkit_path() / "lib64" / "libascendcl.so"))
    assert [acl.aclInit(), c.aclInit(None), c.aclFinalize()] == [0, 100002, 0]
    assert failed(acl.aclFinalize(), 100037, r"^aclFinalize: it is already finalised \[\w+ \w+\]$")
    assert [c.aclrtSetDevice(0), acl.aclrtMalloc(8)[0], acl.aclrtResetDevice(0)] == [0, 0, 0]
    assert c.aclrtSynchronizeDevice() == 107002


def test_a_stream_works_at_the_launch_until_it_is_destroyed(device):
    stream, bits = acl.aclrtCreateStream()[1], bytearray(2)

    def launch(bit):
        _, size, executor = aclnn.aclnnInplaceBitwiseOrScalarGetWorkspaceSize(bits, bit)
        return aclnn.aclnnInplaceBitwiseOrScalar(None, size, executor, stream)

    assert (launch(1), bits) == (0, bytes([1, 1]))
    assert acl.aclrtSynchronizeStream(stream) == acl.aclrtDestroyStream(stream) == 0
    assert failed(launch(2), 161002, "stream was destroyed")
    assert acl.aclrtDestroyStream(stream) == acl.aclrtSynchronizeStream(stream) == 100000
    assert bits == bytes([1, 1])
    bits.clear()  # raises BufferError while anything borrows it


def test_malloc_and_free(device):
    for size in (1, 63, 1000, 1 << 20):
        status, memory = acl.aclrtMalloc(size)
        assert (status, memory.size, np.asarray(memory).ctypes.data % 64) == (0, size, 0)
        assert acl.aclrtFree(memory) == 0
        assert failed(acl.aclrtFree(memory), 100000, "already freed")
    for size, status in [(0, 100000), (-1, 100000), (1.0, 100000), (2**60, 207001)]:
        assert acl.aclrtMalloc(size) == (status, None)
    assert acl.aclrtMalloc(2**64 - 1) == (207001, None)
    assert failed(acl.aclrtMalloc(8, 9), 100000, "policy is 9")
    assert acl.aclrtFree(None) == acl.aclrtFree(bytearray(3)) == 100000


def test_memcpy_counts_bytes(device):
    memory, back = acl.aclrtMalloc(16)[1], np.zeros(4, np.int32)
    assert acl.aclrtMemcpy(memory, 16, np.arange(1, 5, dtype=np.int32), 16, 1) == 0
    assert acl.aclrtMemcpy(back, 16, memory, 12, acl.ACL_MEMCPY_DEVICE_TO_HOST) == 0
    assert back.tolist() == [1, 2, 3, 0]
    assert acl.aclrtMemcpy(back[1:], 12, back, 12, COPY) == 0
    assert back.tolist() == [1, 1, 2, 3]


def test_memcpy_refusals(device):
    freed, target = acl.aclrtMalloc(8)[1], bytearray(8)
    acl.aclrtFree(freed)
    assert acl.aclrtMemcpy(None, 0, None, 0, 99) == 0
    for arguments, status, cause in [
        ((None, 8, b"12345678", 99, COPY), 100000, "dst is None"),
        ((target, 8, freed, 99, COPY), 100000, "src is memory that was freed"),
        ((target, 8, b"12345678", 99, 7), 100000, "kind is 7"),
        ((target, 8, 0x1000, 8, COPY), 100000, "bare address"),
        ((bytes(8), 8, target, 8, COPY), 100000, "read-only"),
        ((target, 8, np.ones(16, "u1")[::2], 8, COPY), 100000, "not contiguous"),
        ((np.zeros(1, object), 8, b"12345678", 8, COPY), 100000, "object"),
        ((target, 4, b"12345678", 8, COPY), 107000, "destMax"),
        ((target, 99, b"123456789", 9, COPY), 107000, "dst's size"),
        ((target, 8, b"1234", 8, COPY), 107000, "src's size"),
    ]:
        assert failed(acl.aclrtMemcpy(*arguments), status, cause)
    assert target == bytes(8)


def test_the_message_is_per_thread_and_read_once():
    acl.aclrtFree(None)
    elsewhere = []
    thread = threading.Thread(target=lambda: elsewhere.append(acl.aclGetRecentErrMsg()))
    thread.start()
    thread.join()
    assert elsewhere == [None]
    assert "aclrtFree: memory is None" in acl.aclGetRecentErrMsg()
    assert acl.aclGetRecentErrMsg() is None


def test_the_getters():
    getters = [
        *(acl.aclGetViewShape, acl.aclGetStorageShape, acl.aclGetViewStrides),
        *(acl.aclGetViewOffset, acl.aclGetFormat, acl.aclGetDataType),
    ]
    data, nchw = np.zeros(24, np.int16), acl.ACL_FORMAT_NCHW
    strided = acl.aclCreateTensor([3, 2], acl.ACL_INT16, [-8, 3], 17, nchw, [4, 6], data)
    plain = acl.aclCreateTensor([2, 3, 4], acl.ACL_BF16, None, 0, acl.ACL_FORMAT_ND, None, None)
    for tensor, expected in [
        (strided, [(3, 2), (4, 6), (-8, 3), 17, nchw, acl.ACL_INT16]),
        (plain, [(2, 3, 4), (), (12, 4, 1), 0, acl.ACL_FORMAT_ND, acl.ACL_BF16]),
    ]:
        assert [get(tensor) for get in getters] == [(0, value) for value in expected]
    acl.aclDestroyTensor(plain)
    for get in getters:
        assert failed(get(None), 161001, "tensor is None")
        assert failed(get(data), 161002, "must be of type aclTensor")
        assert failed(get(plain), 161002, "that was destroyed")


def test_none_handles():
    assert acl.aclDestroyTensor(None) == acl.aclDestroyScalar(None) == 0
    assert acl.aclrtSynchronizeStream(None) == 0
    assert acl.aclrtDestroyStream(None) == 100000


@pytest.mark.parametrize(
    ("value", "data_type", "cast"),
    [
        (300, acl.ACL_UINT8, 44),
        (-2.9, acl.ACL_INT32, -2),
        (2049, acl.ACL_FLOAT16, 2048),
        (0.1, acl.ACL_FLOAT, float(np.float32(0.1))),
        (1e39, acl.ACL_BF16, np.inf),
        (7, acl.ACL_BOOL, 1),
    ],
)
def test_a_scalar_is_cast_to_its_type(value, data_type, cast):
    out, scalar = np.zeros(1, bool), acl.aclCreateScalar(value, data_type)
    _, size, executor = aclnn.aclnnEqScalarGetWorkspaceSize(np.array([cast], "f8"), scalar, out)
    assert aclnn.aclnnEqScalar(None, size, executor) == 0
    assert out[0]


@pytest.mark.parametrize("policy", [*range(8), 0x100, 0x1000, 0x100000, 0x1001, 0x100103])
def test_every_malloc_policy_is_taken(device, policy):
    assert acl.aclrtMalloc(8, policy)[0] == 0


@pytest.mark.parametrize("kind", range(6))
def test_every_copy_kind_is_taken(kind):
    target = bytearray(2)
    assert (acl.aclrtMemcpy(target, 2, b"ab", 2, kind), target) == (0, b"ab")
