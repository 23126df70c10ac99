"""Makes both phases of each form of an operator."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyascend._bindings.executor import check_if_plain
from pyascend._errors import Refusal
from pyascend._rules.aclnn_forms import Form, Takes
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import ShapeRule
from pyascend.acl._status import report
from pyascend.aclnn._entry_point import EntryPoint
from pyascend.aclnn._executor import aclOpExecutor, checked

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


def _first_phase(entry: EntryPoint) -> Callable[..., Planned]:
    form, op, options = entry.form, entry.index, entry.options
    takes_scalar, has_attributes = form.takes_scalar, bool(form.attribute_names)

    def plan(passed: tuple[object, ...]) -> Planned:
        try:
            plain = None if has_attributes else check_if_plain(op, options, takes_scalar, passed)
            executor = aclOpExecutor(entry, plain or entry.check_first(passed), passed)
        except Refusal as refusal:
            return report(f"{entry.label}GetWorkspaceSize", refusal), 0, None
        return _SUCCESS, executor._size, executor

    namespace: dict[str, Callable[..., Planned]] = {"plan": plan}
    declared = ", ".join(f"{name}: object" for name in form.parameters)
    exec(_FIRST_PHASE.format(declared=declared, names=", ".join(form.parameters)), namespace)
    return namespace["first_phase"]


def _second_phase(entry: EntryPoint) -> Callable[..., int]:
    def second_phase(
        workspace: object, workspaceSize: int, executor: aclOpExecutor | None, stream: object = None
    ) -> int:
        try:
            if type(executor) is not aclOpExecutor:
                executor = checked(executor)
            executor._launch(entry, workspace, workspaceSize, stream)
        except Refusal as refusal:
            return report(entry.label, refusal)
        except MemoryError as error:
            status = aclnnStatus.ACLNN_ERR_RUNTIME_ERROR
            return report(entry.label, Refusal(f"out of memory: {error}", status))
        return _SUCCESS

    return second_phase


def _remark(form: Form) -> str:
    remark = f", where `{form.input_names[-1]}` is a {'scalar' if form.takes_scalar else 'tensor'}"
    if form.operator.shape_rule is ShapeRule.COMPACT:
        remark += ".\nThe second phase gives an aclTensor `out` the result's shape"
    if Takes.AXES in form.parameters.values():
        remark += ".\nAn empty `dim` means every axis"
    return remark


def phases_of(form: Form) -> Iterator[Callable[..., Any]]:
    entry = EntryPoint(form)
    phases: list[tuple[Callable[..., Any], str, str]] = [
        (_first_phase(entry), f"{form.label}GetWorkspaceSize", _FIRST_DOC),
        (_second_phase(entry), form.label, _SECOND_DOC),
    ]
    for function, name, doc in phases:
        function.__name__ = function.__qualname__ = name
        function.__module__ = "pyascend.aclnn"
        function.__doc__ = doc.format(formula=form.formula, remark=_remark(form), label=form.label)
        yield function
