"""Initialisation, the one device and its streams.

The C interface's runtime keeps the device's state, so Python and C in one process share it.
"""

from __future__ import annotations

import ctypes

from pyascend._errors import Refusal
from pyascend._rules.constants import aclError
from pyascend._settings import get_platform, get_toolkit_path
from pyascend.acl._status import instance, integer, returns_status, returns_status_and

_runtime = ctypes.CDLL(str(get_toolkit_path() / "lib64" / "libpyascend_runtime.so"))
_runtime.aclGetRecentErrMsg.restype = ctypes.c_char_p


def _require(status: int) -> None:
    """Raises the runtime's refusal, whose message is "function: cause [status]"."""
    if status:
        message = _runtime.aclGetRecentErrMsg().decode(errors="backslashreplace")
        raise Refusal(message.partition(": ")[2].rpartition(" [")[0], aclError(status))


@returns_status
def aclInit(configPath: str | None = None) -> None:
    """Initialise the runtime, once until `aclFinalize`. `configPath` is not read."""
    _require(_runtime.aclInit(None))


@returns_status
def aclFinalize() -> None:
    """Undo `aclInit`."""
    _require(_runtime.aclFinalize())


def _device_id(deviceId: object) -> int:
    """ctypes would drop the high bits of a large one, so it is judged here."""
    try:
        if integer(deviceId, "deviceId") != 0:
            raise Refusal(f"deviceId is {deviceId}")
    except Refusal as refusal:
        status = aclError.ACL_ERROR_RT_INVALID_DEVICEID
        raise Refusal(f"{refusal}; the only device is 0", status) from None
    return 0


@returns_status
def aclrtSetDevice(deviceId: int) -> None:
    """Select device 0. Each call needs its own `aclrtResetDevice`."""
    _require(_runtime.aclrtSetDevice(_device_id(deviceId)))


@returns_status
def aclrtResetDevice(deviceId: int) -> None:
    """Undo one `aclrtSetDevice`."""
    _require(_runtime.aclrtResetDevice(_device_id(deviceId)))


def aclrtGetSocName() -> str:
    """The name of the platform in force."""
    return get_platform()


def require_device() -> None:
    _require(_runtime.aclrtGetDevice(ctypes.byref(ctypes.c_int32())))


class aclrtStream:
    """What `aclrtCreateStream` returns. Work is done at its launch, so it is only a handle."""

    _destroyed = False


def check_stream(stream: object) -> aclrtStream:
    stream = instance(aclrtStream, stream, "stream")
    if stream._destroyed:
        raise Refusal("the stream was destroyed")
    return stream


@returns_status_and
def aclrtCreateStream() -> aclrtStream:
    """`(status, stream)`. The device must be set."""
    require_device()
    return aclrtStream()


@returns_status
def aclrtSynchronizeStream(stream: aclrtStream | None) -> None:
    """Wait for the stream's work. Here it is already done, but a device needs this call."""
    if stream is not None:
        check_stream(stream)


@returns_status
def aclrtDestroyStream(stream: aclrtStream | None) -> None:
    """Destroy a stream."""
    check_stream(stream)._destroyed = True
