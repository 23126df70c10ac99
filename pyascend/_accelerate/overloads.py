"""The aten overloads whose kernels we replace, derived from the operators' rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import torch

from pyascend._bindings.aten_fallback import Replacement
from pyascend._bindings.aten_isin import IsinKernel
from pyascend._bindings.aten_kernel import AtenKernel
from pyascend._rules.operators import BY_NAME, OPERATORS, DtypeRule, Operator, Role

# Where aten's overloads do not follow from a function's name. torch makes its other forms of
# these, such as `where` with scalars, `argwhere` and `x & 1`, out of the ones that we replace.
_OVERLOADS = {
    "where": ("where.self",),
    "any": ("any", "any.dim", "any.dims"),
    "all": ("all", "all.dim", "all.dims"),
    "count_nonzero": ("count_nonzero", "count_nonzero.dim_IntList"),
    "masked_index": ("index.Tensor",),
    "masked_assign_": ("index_put_",),
    "argwhere": (),
}
COMPOSITE_KEY = "CompositeImplicitAutograd"


class Overload(NamedTuple):
    name: str  # such as "aten::lt.Scalar"
    operator: Operator
    in_place: bool
    tensor_places: tuple[int, ...]  # the arguments that the schema has as tensors
    promoted_places: tuple[int, ...]  # the two that choose a dtype together, if any do
    # torch takes such a composite apart before autograd or a dispatch mode sees it. A CPU kernel
    # would end that, so ours replaces the composite itself, and runs only when nothing is looking.
    is_above_autograd: bool
    kernel_type: type[Replacement] = AtenKernel


def _aten_names(operator: Operator, function: str) -> tuple[str, ...]:
    if function in _OVERLOADS:
        return _OVERLOADS[function]
    if len(operator.inputs) == 1:
        return (function,)
    if operator.dtype_rule is DtypeRule.COMPARE or Role.VALUE in operator.roles:
        return f"{function}.Tensor", f"{function}.Scalar"
    return (f"{function}.Tensor" if operator.dtype_rule is DtypeRule.BITWISE else function,)


def _describe(operator: Operator, name: str, in_place: bool) -> Overload:
    packet, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, packet), overload or "default")
    types = [str(argument.type) for argument in op._schema.arguments]
    promotes = operator.dtype_rule is not DtypeRule.FIRST and len(operator.inputs) > 1
    return Overload(
        name=op.name(),
        operator=operator,
        in_place=in_place,
        tensor_places=tuple(place for place, kind in enumerate(types) if kind == "Tensor"),
        promoted_places=operator.typed_inputs if promotes else (),
        is_above_autograd=op.has_kernel_for_dispatch_key(getattr(torch.DispatchKey, COMPOSITE_KEY)),
    )


def overloads() -> Iterator[Overload]:
    for operator in OPERATORS:
        for function, in_place in operator.function_names.items():
            for name in _aten_names(operator, function):
                if hasattr(torch.ops.aten, name.partition(".")[0]):
                    yield _describe(operator, name, in_place)
    yield _describe(BY_NAME["eq"], "isin.Tensor_Tensor", False)._replace(kernel_type=IsinKernel)
