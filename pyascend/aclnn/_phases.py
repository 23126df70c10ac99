"""Makes both phases of each form of an operator."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyascend._bindings.executor import bind_if_plain
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._rules.aclnn_forms import Form
from pyascend._rules.constants import aclnnStatus
from pyascend.acl._status import report
from pyascend.aclnn._binding import bind
from pyascend.aclnn._executor import aclOpExecutor
from pyascend.aclnn._reuse import checked

_SUCCESS = aclnnStatus.ACLNN_SUCCESS
_FIRST_DOC = """First phase of `{formula}`{remark}.

Checks the arguments, and reads no element. Returns `(status, workspaceSize, executor)`,
or `(status, 0, None)` if the call is refused; `aclGetRecentErrMsg` then says why.
"""
_SECOND_DOC = """Second phase of `{formula}`{remark}.

Runs the executor from `{label}GetWorkspaceSize`, and returns a status.
The work is done on return, with a stream or with None.
"""

Planned = tuple[int, int, aclOpExecutor | None]

# Compiled for each form, as namedtuple does it, so that the parameters have CANN's names.
_FIRST_PHASE = "def first_phase({declared}): return plan(({names},))"


def _first_phase(form: Form, signature: OpSignature) -> Callable[..., Planned]:
    op, options, in_place = signature.index, signature.options, signature.in_place
    takes_scalar, reduces = form.takes_scalar, form.operator.reduces

    def plan(arguments: tuple[object, ...]) -> Planned:
        try:
            plain = not reduces and bind_if_plain(op, options, in_place, takes_scalar, arguments)
            executor = aclOpExecutor(signature, plain or bind(form, signature, arguments))
        except Refusal as refusal:
            return report(f"{signature.label}GetWorkspaceSize", refusal), 0, None
        return _SUCCESS, executor._workspace_size, executor

    namespace: dict[str, Callable[..., Planned]] = {"plan": plan}
    declared = ", ".join(f"{name}: object" for name in form.parameters)
    exec(_FIRST_PHASE.format(declared=declared, names=", ".join(form.parameters)), namespace)
    return namespace["first_phase"]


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


def _remark(form: Form) -> str:
    if form.operator.reduces:
        return " along `dim`, or every axis if that is empty"
    return f", where `{form.input_names[-1]}` is a {'scalar' if form.takes_scalar else 'tensor'}"


def phases_of(form: Form) -> Iterator[Callable[..., Any]]:
    signature = OpSignature(
        form.operator,
        form.label,
        form.input_names,
        in_place=form.in_place,
        options=form.options,
        axes_name="dim",
    )
    phases: list[tuple[Callable[..., Any], str, str]] = [
        (_first_phase(form, signature), f"{form.label}GetWorkspaceSize", _FIRST_DOC),
        (_second_phase(signature), form.label, _SECOND_DOC),
    ]
    for function, name, doc in phases:
        function.__name__ = function.__qualname__ = name
        function.__module__ = "pyascend.aclnn"
        function.__doc__ = doc.format(formula=form.formula, remark=_remark(form), label=form.label)
        yield function
