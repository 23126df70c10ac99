"""Turns a refusal into a status, and keeps its message for `aclGetRecentErrMsg`."""

from __future__ import annotations

import inspect
import operator
import threading
from collections.abc import Callable
from enum import IntEnum
from functools import update_wrapper
from typing import Any, ParamSpec, TypeVar

from pyascend._errors import Refusal, shown
from pyascend._rules.constants import aclError, aclnnStatus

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


def null(cause: str) -> Refusal:
    return Refusal(cause, aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)


def _presented(call: Callable[P, T], function: Callable[..., Any], returns: str) -> Callable[P, T]:
    """Gives `call` the name, docstring and parameters of `function`, but its own return type."""
    update_wrapper(call, function)
    shown = inspect.signature(function).replace(return_annotation=returns)
    call.__signature__ = shown  # type: ignore[attr-defined]
    return call


def _reporting(function: Callable[P, T], invalid: IntEnum) -> Callable[P, tuple[IntEnum, T | None]]:
    """`invalid` is the status for a bad argument, and its enum's 0 that for success."""
    success = type(invalid)(0)

    def call(*args: P.args, **kwargs: P.kwargs) -> tuple[IntEnum, T | None]:
        try:
            return success, function(*args, **kwargs)
        except Refusal as refusal:
            if refusal.status is aclnnStatus.ACLNN_ERR_PARAM_INVALID:  # the shared checks' default
                refusal.status = invalid
            return report(function.__name__, refusal), None

    result = function.__annotations__["return"]
    return _presented(call, function, f"tuple[IntEnum, {result} | None]")


def _status_only(call: Callable[P, tuple[IntEnum, None]]) -> Callable[P, IntEnum]:
    return _presented(lambda *args, **kwargs: call(*args, **kwargs)[0], call, "IntEnum")


def returns_status_and(function: Callable[P, T]) -> Callable[P, tuple[IntEnum, T | None]]:
    return _reporting(function, aclError.ACL_ERROR_INVALID_PARAM)


def returns_aclnn_status_and(function: Callable[P, T]) -> Callable[P, tuple[IntEnum, T | None]]:
    return _reporting(function, aclnnStatus.ACLNN_ERR_PARAM_INVALID)


def returns_status(function: Callable[P, None]) -> Callable[P, IntEnum]:
    return _status_only(returns_status_and(function))


def returns_aclnn_status(function: Callable[P, None]) -> Callable[P, IntEnum]:
    return _status_only(returns_aclnn_status_and(function))


def integer(value: Any, name: str) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Refusal(f"{name} is a {type(value).__name__}; it must be an integer") from None
    if not -(2**63) <= number < 2**64:
        raise Refusal(f"{name} overflows 64 bits")
    return number


def integers(values: Any, name: str) -> tuple[int, ...]:
    try:
        return tuple(integer(value, f"{name}[{i}]") for i, value in enumerate(values))
    except TypeError:
        raise Refusal(f"{name} is {shown(values)}; it must be a sequence of integers") from None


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
