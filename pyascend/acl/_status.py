"""Turns a refusal into a status, and keeps its message for `aclGetRecentErrMsg`."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from enum import IntEnum
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pyascend._errors import Refusal, aclnnStatus
from pyascend.acl._constants import aclError

P = ParamSpec("P")
T = TypeVar("T")
E = TypeVar("E", bound=IntEnum)


class _Recent(threading.local):
    message: str | None = None


_recent = _Recent()


def aclGetRecentErrMsg() -> str | None:
    """The message of this thread's last failed call, once; then None."""
    message, _recent.message = _recent.message, None
    return message


def report(caller: str, refusal: Refusal) -> IntEnum:
    _recent.message = refusal.message(caller)
    return refusal.status


def _report_runtime(caller: str, refusal: Refusal) -> IntEnum:
    if refusal.status is aclnnStatus.ACLNN_ERR_PARAM_INVALID:  # the default, from shared checks
        refusal.status = aclError.ACL_ERROR_INVALID_PARAM
    return report(caller, refusal)


def returns_status(function: Callable[P, None]) -> Callable[P, int]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> int:
        try:
            function(*args, **kwargs)
        except Refusal as refusal:
            return _report_runtime(function.__name__, refusal)
        return aclError.ACL_SUCCESS

    return call


def returns_status_and(function: Callable[P, T]) -> Callable[P, tuple[int, T | None]]:
    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> tuple[int, T | None]:
        try:
            return aclError.ACL_SUCCESS, function(*args, **kwargs)
        except Refusal as refusal:
            return _report_runtime(function.__name__, refusal), None

    return call


def integer(value: Any, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Refusal(f"{name} is a {type(value).__name__}; it must be an integer") from None
    if not -(2**63) <= number < 2**64:
        raise Refusal(f"{name} overflows 64 bits")
    return number


def byte_count(value: object, name: str) -> int:
    count = integer(value, name)
    if count < 0:
        raise Refusal(f"{name} is {count}; a number of bytes cannot be negative")
    return count


def member(enum: type[E], value: object, name: str) -> E:
    try:
        return enum(integer(value, name))
    except ValueError:
        allowed = ", ".join(enum.__members__)
        raise Refusal(f"{name} is {value}; it must be one of {allowed}") from None


def instance(cls: type[T], value: object, name: str) -> T:
    if not isinstance(value, cls):
        found = "None" if value is None else f"a {type(value).__name__}"
        raise Refusal(f"{name} is {found}; it must be of type {cls.__name__}")
    return value
