"""Writes each operator's one-call functions, for src/python/functions.pyx to include.

Each is a function of its own, so that it has its own name in errors.
"""

import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from tables import NOTICE, aclnn_forms, attributes, operators

TEMPLATE = """
def {name}({parameters}):
{docstring}
    cdef PyObject* passed[{count}]
    passed[:] = [{values}]
    return call_function("{name}", Function({op}, {options}, &passed[0]),
                         {out}, {dtype}, {platform})


{name}.__module__ = "pyascend"
"""
EXPORTS = f"__all__ = {[name for row in operators.OPERATORS for name in row.function_names]}"
ATTRIBUTE_TEXTS = {
    attributes.AttributeType.AXES: "an int, a tuple, or None for every axis",
    attributes.AttributeType.TOLERANCE: "0 or more",
}


def parameters(
    operator: operators.Operator,
    inputs: list[str],
    spell: Callable[[attributes.Attribute], str],
    keywords: list[str],
) -> str:
    """The list between a function's brackets."""
    by_position = [spell(each) for each in operator.attributes if each.is_positional]
    by_keyword = [spell(each) for each in operator.attributes if not each.is_positional]
    return ", ".join([*inputs, *by_position, "*", *by_keyword, *keywords])


def description(operator: operators.Operator, in_place: bool) -> list[str]:
    """The paragraphs of a function's docstring."""
    formula = operator.formula.format(*(parameter.name for parameter in operator.inputs))
    sentences = ["Operands are arrays, CPU tensors or scalars."]
    if operator.mask_leads:
        sentences.append("`mask` has the sizes of `a`'s leading axes.")
    if operators.Role.VALUE in operator.roles:
        sentences.append("`value` is a scalar or a 0-d tensor, and is converted to `a`'s dtype.")
    if in_place:
        return [f"Writes `{formula}` into `a`, and returns `a`.", " ".join(sentences)]
    for attribute in operator.attributes:
        if attribute.type in ATTRIBUTE_TEXTS:
            sentences.append(f"`{attribute.name}` is {ATTRIBUTE_TEXTS[attribute.type]}.")
    result = "`a`'s dtype" if operator.result is None else operator.result.numpy_name
    if "dtype" in operator.keywords:
        default = "the compute dtype" if operator.result is None else result
        result = f"`dtype` (by default {default})"
    returns = "`out`, or else a new array" if "out" in operator.keywords else "a new array"
    if operator.splits_result:
        returns = "a tuple with, for each axis, a new array"
    sentences.append(f"Returns {returns} of {result}. Raises AclnnError if the call is refused.")
    rules = f" On a chip it is CANN's {operator.cann_name}."
    return [f"`{formula}`.{rules if 'platform' in operator.keywords else ''}", " ".join(sentences)]


def docstring(operator: operators.Operator, in_place: bool) -> str:
    text = "\n\n".join(textwrap.fill(part, 90) for part in description(operator, in_place))
    return textwrap.indent(f'"""{text}\n"""' if "\n" in text else f'"""{text}"""', "    ")


def function(operator: operators.Operator, name: str, in_place: bool) -> str:
    inputs = [parameter.name for parameter in operator.inputs]
    values = [*inputs, *(attribute.name for attribute in operator.attributes)]
    keywords = ("platform",) if in_place else operator.keywords
    passed = {"out": inputs[0] if in_place else "None", "dtype": "None", "platform": '"Host"'}
    options = aclnn_forms.CallOption.RUNS_AT_ONCE
    if in_place:
        options |= aclnn_forms.CallOption.IN_PLACE
    return TEMPLATE.format(
        name=name,
        parameters=parameters(
            operator,
            inputs,
            lambda attribute: f"{attribute.name}={attribute.default!r}",
            [f"{keyword}=None" for keyword in keywords],
        ),
        docstring=docstring(operator, in_place),
        count=len(values),
        values=", ".join(f"<PyObject*>{value}" for value in values),
        op=operators.OPERATORS.index(operator),
        options=options.value,
        **(passed | {keyword: keyword for keyword in keywords}),
    )


def source() -> str:
    parts = [f"# {NOTICE}", EXPORTS]
    for operator in operators.OPERATORS:
        parts += (function(operator, *form) for form in operator.function_names.items())
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source(), encoding="utf-8")
