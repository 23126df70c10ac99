"""What the core takes for granted in an operator's row. The build stops if a row breaks that."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from .aclnn_forms import FORMS
from .attributes import ATTRIBUTES, AXIS, KEEPDIMS
from .dtypes import BOOL
from .entry_points import find_entry_point
from .loops import COMPARISONS, COMPUTE, LOOPS, LoopKind, Operation
from .operators import BY_NAME, DtypeRule, Operator, Role, ShapeRule
from .platforms import CHIPS
from .units import KERNELS

_FILTER_ROLES: dict[ShapeRule, list[tuple[Role, ...]]] = {
    ShapeRule.COMPACT: [(Role.PROMOTED, Role.MASK), (Role.TRUTH,)],
    ShapeRule.EXPAND: [(Role.PROMOTED, Role.MASK, Role.SOURCE)],
}


def _order(row: Operator) -> tuple[int, ...]:
    return row.kernel_order or tuple(range(len(row.inputs)))


def _in_inputs(row: Operator) -> Iterator[str]:
    roles, is_filter = row.roles, row.shape_rule in _FILTER_ROLES
    if is_filter and roles not in _FILTER_ROLES[row.shape_rule]:
        choices = (", ".join(role.name for role in each) for each in _FILTER_ROLES[row.shape_rule])
        yield f"its shape rule needs inputs with the roles {', or else '.join(choices)}"
    if Role.SOURCE in roles and row.shape_rule is not ShapeRule.EXPAND:
        yield "only the shape rule EXPAND takes a source"
    if row.mask_leads and not (is_filter and Role.MASK in roles):
        yield "mask_leads is for a filter with a mask"
    if row.splits_result and not (is_filter and Role.MASK not in roles):
        yield "splits_result is for a filter that gives coordinates"
    if any((role is Role.TRUTH) != (row.dtype_rule is DtypeRule.TRUTH) for role in roles):
        yield "the dtype rule TRUTH goes with the role TRUTH, for every input"
    if set(_order(row)) != set(range(len(roles))):
        yield "its kernel_order must name each of its inputs, and nothing else"


def _in_attributes(row: Operator) -> Iterator[str]:
    reduces = row.shape_rule is ShapeRule.REDUCE
    read = {*LOOPS[row.operation].attributes, *((AXIS, KEEPDIMS) if reduces else ())}
    for attribute in read.difference(row.attributes):
        yield f"it lacks the attribute {attribute.name}, which its shape rule or its loop reads"
    for attribute in row.attributes:
        if attribute not in read or attribute not in ATTRIBUTES:
            yield f"its attribute {attribute.name} must be in ATTRIBUTES, and in its row of LOOPS"


def _in_loop(row: Operator) -> Iterator[str]:
    loops, name = LOOPS[row.operation], row.operation.name
    roles = [row.roles[place] for place in _order(row)]
    if len(roles) != len(loops.inputs):
        yield f"its kernel_order must give the loops of {name} {len(loops.inputs)} inputs"
    for place, (role, dtype) in enumerate(zip(roles, loops.inputs, strict=False)):
        if role is not Role.TRUTH and (role is Role.MASK) == (dtype is COMPUTE):
            yield f"input {place} of the loops of {name} cannot have the role {role.name}"
    compute = BOOL if row.dtype_rule is DtypeRule.TRUTH else COMPUTE
    if len({compute if dtype is COMPUTE else dtype for dtype in (row.result, loops.out)}) > 1:
        yield f"its result is not what the loops of {name} write"
    if (row.shape_rule is ShapeRule.REDUCE) != (LoopKind.REDUCTION in loops.kinds):
        yield "the shape rule REDUCE goes with a reduction loop"
    # In these two cases, the core runs another operation than the row's.
    if row.dtype_rule is DtypeRule.COMPARE and row.operation not in COMPARISONS:
        yield "the dtype rule COMPARE is only for a comparison, whose scalar goes by value"
    if row.has_in_place and Role.MASK in roles:
        stores = roles[1:] in ([Role.VALUE, Role.PROMOTED], [Role.SOURCE, Role.PROMOTED])
        if not (row.operation is Operation.SELECT and stores and _order(row)[-1] == 0):
            yield "in place, a mask must select a value or a source to store in the first input"


def _in_relatives(row: Operator) -> Iterator[str]:
    def runs(other: str, order: tuple[int, ...]) -> bool:
        found = BY_NAME.get(other)
        return found is not None and (found.operation, _order(found)) == (row.operation, order)

    if row.opposite is not None and not runs(row.opposite, _order(row)[::-1]):
        yield "its opposite must be an operator with the same operation, in the reverse order"
    in_order = tuple(range(len(_order(row))))
    if row.same_as is not None and not (row.kernel_order and runs(row.same_as, in_order)):
        yield "same_as needs a kernel_order, and an operator with the same operation and none"


def _in_chip_data(row: Operator) -> Iterator[str]:
    for name in set(row.unlisted_on).difference(chip.name for chip in CHIPS):
        yield f"unlisted_on has {name}, which is no chip"
    if "platform" not in row.keywords or row.same_as is not None:
        return
    if row.name not in KERNELS:
        yield "it takes a platform, but lacks a row of KERNELS in units.py"
    for chip, with_scalar in product(CHIPS, (False, True)):
        try:
            entry = find_entry_point(row, chip, with_scalar=with_scalar)
        except KeyError as name:
            yield f"entry_points.py lacks the entry point {name} for {chip.name}"
        else:
            if len(entry.inputs) != len(row.inputs):
                yield f"the entry point {entry.name} needs a list of dtypes for each input"


def _in_forms(row: Operator) -> Iterator[str]:
    for form in (form for form in FORMS if form.operator.name == row.name):
        if len(form.parameters) != len(row.inputs) + len(row.attributes) + (not form.in_place):
            yield f"{form.label} needs a parameter for each input and attribute, and for any out"
        if form.in_place and not row.has_in_place:
            yield f"{form.label} is in place, which needs has_in_place"


def first_mistake(row: Operator) -> str | None:
    """Each group of checks relies on those before it. rule_table.py checks the loops' dtypes."""
    if row.operation not in LOOPS:
        return f"its operation {row.operation.name} lacks a row of LOOPS in loops.py"
    groups = [_in_inputs, _in_attributes, _in_relatives, _in_chip_data]
    if row.shape_rule is not ShapeRule.COMPACT:  # which runs no loop
        groups.append(_in_loop)
    groups.append(_in_forms)
    return next((mistake for group in groups for mistake in group(row)), None)
