"""Writes each operator's one-call functions, for src/python/functions.pyx to include.

Each is a function of its own, so that it has its own name in errors.
"""

import sys
import textwrap
from pathlib import Path

from tables import NOTICE, operators

TEMPLATE = """
def {name}({parameters}):
{docstring}
    cdef Inputs inputs
    inputs.op, inputs.count = {index}, {count}
    inputs.reduces, inputs.selects = {reduces}, {selects}
{store_inputs}
    return call_operator("{name}", &inputs, {out}, {dtype}, {platform}, {axis}, {keepdims})


{name}.__module__ = "pyascend"
"""

DEFAULTS = {"out": "None", "dtype": "None", "platform": "None", "keepdims": "False"}


def formula(operator: operators.Operator) -> str:
    return operator.formula.format(*(parameter.name for parameter in operator.inputs))


def description(operator: operators.Operator) -> list[str]:
    """The paragraphs of the docstring of the function that is not in place."""
    extent = "along some axes" if operator.reduces else "element by element"
    rules = f", by the rules of CANN's aclnn{operator.cann_name}"
    summary = f"`{formula(operator)}`, {extent}{rules if 'platform' in operator.keywords else ''}."
    operands = "`a` is an array, a CPU tensor or a scalar."
    if len(operator.inputs) > 1:
        operands = "Operands are arrays, CPU tensors or scalars, and broadcast."
    if operator.reduces:
        operands += " `axis` is an int, a tuple, or None for every axis."
    if operators.Role.VALUE in operator.roles:
        operands += " `value` is a scalar or a 0-d tensor, and is converted to `a`'s dtype."
    result = "`a`'s dtype" if operator.result is None else operator.result.numpy_name
    if "dtype" in operator.keywords:
        default = "the compute dtype" if operator.result is None else result
        result = f"`dtype` (by default {default})"
    returns = "`out`, or else a new array" if "out" in operator.keywords else "a new array"
    raises = "Raises AclnnError if the call is refused."
    return [summary, f"{operands} Returns {returns} of {result}. {raises}"]


def docstring(paragraphs: list[str]) -> str:
    text = "\n\n".join(textwrap.fill(paragraph, 90) for paragraph in paragraphs)
    return textwrap.indent(f'"""{text}\n"""' if "\n" in text else f'"""{text}"""', "    ")


def function(operator: operators.Operator, in_place: bool) -> str:
    names = [parameter.name for parameter in operator.inputs]
    keywords = ("platform",) if in_place else operator.keywords
    paragraphs = description(operator)
    passed = DEFAULTS | {"platform": '"Host"'} | {keyword: keyword for keyword in keywords}
    if in_place:
        paragraphs = [f"Writes `{formula(operator)}` into `a`, in `a`'s dtype, and returns `a`."]
        passed["out"] = names[0]
    positional = [*names, "axis=None"] if operator.reduces else names
    return TEMPLATE.format(
        name=f"{operator.name}_" if in_place else operator.name,
        parameters=", ".join([*positional, "*", *(f"{k}={DEFAULTS[k]}" for k in keywords)]),
        docstring=docstring(paragraphs),
        index=operators.OPERATORS.index(operator),
        count=len(names),
        reduces=operator.reduces,
        selects=operator.selects,
        store_inputs="\n".join(
            f"    inputs.values[{i}] = <PyObject*>{name}" for i, name in enumerate(names)
        ),
        axis="axis" if operator.reduces else "None",
        **passed,
    )


def source() -> str:
    parts = [f"# {NOTICE}"]
    for operator in operators.OPERATORS:
        parts.append(function(operator, in_place=False))
        if operator.has_in_place:
            parts.append(function(operator, in_place=True))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source(), encoding="utf-8")
