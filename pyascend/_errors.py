"""The exceptions: those that users see, and the one that passes between the layers."""

from __future__ import annotations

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
