"""Initialisation and the one device. Both belong to the process, not to a thread."""

from __future__ import annotations

from pyascend._errors import Refusal
from pyascend._rules.constants import aclError
from pyascend._settings import get_platform
from pyascend.acl._status import integer, returns_status

# Each changes in one atomic step, so no lock is needed, and a fork can find none held.
_uninitialised = [True]
_unfinalised = [True]
_device_holds: list[bool] = []


def _use_up(tokens: list[bool], cause: str, status: aclError) -> None:
    try:
        tokens.pop()
    except IndexError:
        raise Refusal(cause, status) from None


@returns_status
def aclInit(configPath: str | None = None) -> None:
    """Initialise the runtime, once until `aclFinalize`. `configPath` is not read."""
    _use_up(_uninitialised, "it is already initialised", aclError.ACL_ERROR_REPEAT_INITIALIZE)
    _unfinalised[:] = [True]


@returns_status
def aclFinalize() -> None:
    """Undo `aclInit`."""
    _use_up(_unfinalised, "it is already finalised", aclError.ACL_ERROR_REPEAT_FINALIZE)
    _uninitialised[:] = [True]


def _check_id(deviceId: int) -> None:
    try:
        if integer(deviceId, "deviceId") != 0:
            raise Refusal(f"deviceId is {deviceId}")
    except Refusal as refusal:
        status = aclError.ACL_ERROR_RT_INVALID_DEVICEID
        raise Refusal(f"{refusal}; the only device is 0", status) from None


@returns_status
def aclrtSetDevice(deviceId: int) -> None:
    """Select device 0. Each call needs its own `aclrtResetDevice`."""
    _check_id(deviceId)
    _device_holds.append(True)


@returns_status
def aclrtResetDevice(deviceId: int) -> None:
    """Undo one `aclrtSetDevice`."""
    _check_id(deviceId)
    _use_up(_device_holds, "device 0 is not set", aclError.ACL_ERROR_RT_CONTEXT_RELEASE_ERROR)


def aclrtGetSocName() -> str:
    """The name of the platform in force."""
    return get_platform()


def require_device() -> None:
    if not _device_holds:
        cause = "no device is set; call aclrtSetDevice(0) first"
        raise Refusal(cause, aclError.ACL_ERROR_RT_CONTEXT_NULL)
