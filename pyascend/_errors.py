"""The exceptions: those that users see, and the one that passes between the layers."""

from __future__ import annotations

import reprlib
from enum import IntEnum

from pyascend._rules.constants import aclnnStatus


class AclnnError(ValueError):
    """A call was refused, and nothing was written. `status` is what aclnn would return."""

    __module__ = "pyascend"

    def __init__(self, message: str, status: int = aclnnStatus.ACLNN_ERR_PARAM_INVALID) -> None:
        super().__init__(message)
        self.status = status


class AscendCError(ValueError):
    """An Ascend C call broke one of its rules, and nothing was written."""

    __module__ = "pyascend.ascendc"


class Refusal(Exception):
    """Why a call cannot go ahead. Each interface catches it, and reports it in its own way."""

    def __init__(self, cause: str, status: IntEnum = aclnnStatus.ACLNN_ERR_PARAM_INVALID) -> None:
        super().__init__(cause)
        self.status = status

    def message(self, caller: str) -> str:
        return f"{caller}: {self} [{self.status.value} {self.status.name}]"

    def as_error(self, caller: str) -> AclnnError:
        return AclnnError(self.message(caller), self.status)


class _ShortRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxtuple = self.maxlist = 16
        self.maxstring = self.maxother = 80

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print an int of thousands of digits.
        if x.bit_length() <= 128:
            return repr(x)
        return f"{'a negative' if x < 0 else 'an'} int of {x.bit_length()} bits"


def shown(value: object) -> str:
    """A caller's value, for a message. Unlike `repr`, it is short and takes any int."""
    return _ShortRepr().repr(value)
