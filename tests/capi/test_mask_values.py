"""Both phases of the operators that use a mask, in Python and in C, against the model."""

from functools import partial

import numpy as np
import pytest
from front_ends import DATA_TYPES, FRONT_ENDS, FrontEnd, fits_a_tensor
from test_front_ends_agree import OTHER_FORMS

import pyascend
from reference import mask_model, model, properties

ENTRY_POINTS = {
    form.label
    for form in OTHER_FORMS
    if form.operator.name in (*mask_model.ELEMENTWISE, *mask_model.REDUCTIONS)
    and "Out" not in form.label
}


def entry_point(call):
    name = "SWhere" if call.op == "where" else call.op.title().replace("_", "")
    if name in ("MaskedFill", "BitwiseXor"):
        name += "Scalar" if model.is_scalar(call.inputs[-1]) else "Tensor"
    return f"aclnn{'Inplace' * call.is_in_place}{name}"


class TwoPhases(FrontEnd):
    """Runs a call as `properties.one_call` does, but through aclnn if that can express it."""

    def __init__(self, api):
        super().__init__(api)
        self.reached = set()

    def operand(self, value):
        if not model.is_scalar(value):
            return self.tensor(value)
        return self.api.aclCreateScalar(
            model.as_array(value)[()], DATA_TYPES[mask_model.name_of(value)]
        )

    def __call__(self, call, out):
        name, axis = entry_point(call), call.options.get("axis")
        tensors = call.inputs[:-1] if name.endswith("Scalar") else call.inputs
        is_on_host = "platform" not in call.options
        if not (name in ENTRY_POINTS and is_on_host and axis != ()):
            return properties.one_call(call, out)
        if not all(map(fits_a_tensor, (*tensors, out))):
            return properties.one_call(call, out)
        arguments = [self.operand(each) for each in call.inputs]
        if call.op in mask_model.REDUCTIONS:
            dim = [] if axis is None else np.ravel(axis).tolist()
            arguments += [self.api.aclCreateIntArray(dim), call.options["keepdims"]]
        if not call.is_in_place:
            arguments.append(self.tensor(out))
        status, size, executor = getattr(self.api, f"{name}GetWorkspaceSize")(*arguments)
        workspace = np.empty(size, np.uint8) if size else None
        if status := status or getattr(self.api, name)(workspace, size, executor, None):
            raise pyascend.AclnnError(self.api.aclGetRecentErrMsg(), status)
        self.reached.add(name)
        return out


@pytest.mark.usefixtures("choose_platform")
@pytest.mark.parametrize("api", FRONT_ENDS, ids=["Python", "C"])
def test_seeded_calls_of_every_entry_point(api, cases):
    run, count = TwoPhases(api), max(cases // 10, 150)
    check = partial(properties.check_into, run=run)
    with_out = [op for op in mask_model.ELEMENTWISE if op != "masked_fill"] + ["any", "all"]
    in_place = ["masked_fill", "logical_and", "logical_or", "logical_not", "bitwise_xor"]
    properties.seeded(properties.any_layout, "phases", count, with_out, check)
    properties.seeded(properties.overlapping, "phases", count, with_out, check)
    properties.seeded(properties.in_place, "phases", count, in_place, check)
    assert run.reached == ENTRY_POINTS
