"""Running an executor many times, and on other memory."""

from __future__ import annotations

from pyascend._errors import Refusal
from pyascend.acl._status import instance, integer, null, returns_aclnn_status
from pyascend.aclnn._executor import aclOpExecutor


def checked(executor: object, **others: object) -> aclOpExecutor:
    for name, value in {"executor": executor, **others}.items():
        if value is None:
            raise null(f"{name} is None")
    return instance(aclOpExecutor, executor, "executor")


@returns_aclnn_status
def aclSetAclOpExecutorRepeatable(executor: aclOpExecutor | None) -> None:
    """Let the executor run any number of times, until `aclDestroyAclOpExecutor`."""
    executor = checked(executor)
    executor._binding()  # refuses a spent one
    executor._repeatable = True


@returns_aclnn_status
def aclDestroyAclOpExecutor(executor: aclOpExecutor | None) -> None:
    """Release an executor that is repeatable or has not run."""
    executor = checked(executor)
    executor._use_up()
    executor._fate = "destroyed"


@returns_aclnn_status
def aclSetInputTensorAddr(
    executor: aclOpExecutor | None, index: int, tensor: object, addr: object
) -> None:
    """Move input `index`, which the first phase got as `tensor`, to the memory `addr`."""
    executor = checked(executor, index=index, tensor=tensor, addr=addr)
    executor._move_input(integer(index, "index"), tensor, addr)


@returns_aclnn_status
def aclSetOutputTensorAddr(
    executor: aclOpExecutor | None, index: int, tensor: object, addr: object
) -> None:
    """Move output 0, which the first phase got as `tensor`, to the memory `addr`."""
    executor = checked(executor, index=index, tensor=tensor, addr=addr)
    if integer(index, "index") != 0:
        raise Refusal(f"index is {index}; the only output is 0")
    executor._move_output(tensor, addr)
