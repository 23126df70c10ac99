"""Makes both phases of an operator's four forms: Tensor or Scalar, in place or not."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from pyascend._bindings.executor import bind_if_plain
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import Operator
from pyascend.acl._status import report
from pyascend.aclnn._binding import bind
from pyascend.aclnn._executor import aclOpExecutor
from pyascend.aclnn._reuse import checked

_SUCCESS = aclnnStatus.ACLNN_SUCCESS
_FIRST_DOC = """First phase of `{2} = {0} {symbol} {1}`, where `{1}` is a {kind}.

Checks the arguments, and reads no element. Returns `(status, workspaceSize, executor)`,
or `(status, 0, None)` if the call is refused; `aclGetRecentErrMsg` then says why.
"""
_SECOND_DOC = """Second phase of `{2} = {0} {symbol} {1}`, where `{1}` is a {kind}.

Runs the executor from `{label}GetWorkspaceSize`, and returns a status.
With a stream the work is queued; with None it is done on return.
"""

Planned = tuple[int, int, aclOpExecutor | None]


def _first_phase(signature: OpSignature, takes_scalar: bool) -> Callable[..., Planned]:
    op = signature.index

    def plan(arguments: tuple[object, ...]) -> Planned:
        try:
            binding = bind_if_plain(op, takes_scalar, arguments)
            executor = aclOpExecutor(signature, binding or bind(signature, takes_scalar, arguments))
        except Refusal as refusal:
            return report(f"{signature.label}GetWorkspaceSize", refusal), 0, None
        return _SUCCESS, executor._workspace_size, executor

    def first_phase(self: object, other: object, out: object) -> Planned:
        return plan((self, other, out))

    def first_phase_in_place(selfRef: object, other: object) -> Planned:
        return plan((selfRef, other))

    return first_phase_in_place if signature.in_place else first_phase


def _second_phase(signature: OpSignature) -> Callable[..., int]:
    def second_phase(
        workspace: object, workspaceSize: int, executor: aclOpExecutor | None, stream: object = None
    ) -> int:
        try:
            if type(executor) is not aclOpExecutor:
                executor = checked(executor)
            executor._launch(signature, workspace, workspaceSize, stream)
        except Refusal as refusal:
            return report(signature.label, refusal)
        except MemoryError as error:
            status = aclnnStatus.ACLNN_ERR_RUNTIME_ERROR
            return report(signature.label, Refusal(f"out of memory: {error}", status))
        return _SUCCESS

    return second_phase


def phases_of(operator: Operator) -> Iterator[Callable[..., Any]]:
    for kind, in_place in product(("tensor", "scalar"), (False, True)):
        prefix = "aclnnInplace" if in_place else "aclnn"
        label = f"{prefix}{operator.cann_name}{kind.title()}"
        names = ("selfRef", "other", "selfRef") if in_place else ("self", "other", "out")
        signature = OpSignature(operator, label, names, in_place=in_place, borrows=True)
        phases: list[tuple[Callable[..., Any], str, str]] = [
            (_first_phase(signature, kind == "scalar"), f"{label}GetWorkspaceSize", _FIRST_DOC),
            (_second_phase(signature), label, _SECOND_DOC),
        ]
        for function, name, doc in phases:
            function.__name__ = function.__qualname__ = name
            function.__module__ = "pyascend.aclnn"
            function.__doc__ = doc.format(*names, symbol=operator.symbol, kind=kind, label=label)
            yield function
