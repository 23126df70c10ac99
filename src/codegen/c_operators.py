"""Writes the operators' C entry points, opapi.c, and their headers in include/aclnnop beside it."""

import sys
from itertools import product
from pathlib import Path
from typing import NamedTuple

from c_constants import guarded
from tables import NOTICE, operators

KINDS = ("Tensor", "Scalar")

# CANN declares `selfRef` const in these, though they write to it. Programs depend on the types.
CONST_SELF_REF = ("LtTensor", "LtScalar", "EqTensor", "EqScalar", "GtTensor")


class Form(NamedTuple):
    """One pair of phases."""

    operator: operators.Operator
    kind: str  # what `other` is
    in_place: bool

    @property
    def label(self) -> str:
        prefix = "aclnnInplace" if self.in_place else "aclnn"
        return f"{prefix}{self.operator.cann_name}{self.kind}"

    @property
    def names(self) -> tuple[str, str, str]:
        return ("selfRef", "other", "selfRef") if self.in_place else ("self", "other", "out")

    @property
    def first_phase(self) -> str:
        other = f"const acl{self.kind} *other"
        if not self.in_place:
            operands = f"const aclTensor *self, {other}, aclTensor *out"
        elif self.operator.cann_name + self.kind in CONST_SELF_REF:
            operands = f"const aclTensor *selfRef, {other}"
        else:
            operands = f"aclTensor *selfRef, {other}"
        return (
            f"aclnnStatus {self.label}GetWorkspaceSize(\n"
            f"    {operands},\n    uint64_t *workspaceSize, aclOpExecutor **executor)"
        )

    @property
    def second_phase(self) -> str:
        return (
            f"aclnnStatus {self.label}(\n"
            "    void *workspace, uint64_t workspaceSize, "
            "aclOpExecutor *executor, aclrtStream stream)"
        )


def declarations(form: Form) -> str:
    a, b, out = form.names
    return f"""\
/* {out} = {a} {form.operator.symbol} {b}. The first phase checks, and the second runs. */
{form.first_phase};
{form.second_phase};
"""


def definitions(form: Form) -> str:
    signature = f"{form.label}_signature"
    names = ", ".join(f'"{name}"' for name in form.names)
    return f"""\
static const OpSignature {signature} = {{
    .first_phase = "{form.label}GetWorkspaceSize",
    .second_phase = "{form.label}",
    .names = {{{names}}},
    .op = {operators.OPERATORS.index(form.operator)},
    .takes_scalar = {int(form.kind == "Scalar")},
    .in_place = {int(form.in_place)},
}};

{form.first_phase} {{
    return pyascend_first_phase(&{signature}, {", ".join(form.names)}, workspaceSize, executor);
}}

{form.second_phase} {{
    return pyascend_second_phase(&{signature}, workspace, workspaceSize, executor, stream);
}}
"""


def operator_header(stem: str, forms: list[Form]) -> str:
    lines = [
        '#include "aclnn/aclnn_base.h"\n',
        '#ifdef __cplusplus\nextern "C" {\n#endif\n',
        *map(declarations, forms),
        "#ifdef __cplusplus\n}\n#endif\n",
    ]
    return guarded(f"PYASCEND_{stem.upper()}_H", lines)


def write(source: Path) -> None:
    folder = source.parent / "include" / "aclnnop"
    folder.mkdir(parents=True, exist_ok=True)
    includes = []
    code = [
        f"/* {NOTICE} */",
        '#include "aclnnop/aclnn_ops_math.h"',
        '#include "capi/nnopbase/phases.h"\n',
    ]
    for operator, kind in product(operators.OPERATORS, KINDS):
        stem = f"aclnn_{operator.name}_{kind.lower()}"
        forms = [Form(operator, kind, in_place) for in_place in (False, True)]
        (folder / f"{stem}.h").write_text(operator_header(stem, forms), encoding="utf-8")
        includes.append(f'#include "aclnnop/{stem}.h"')
        code += map(definitions, forms)
    umbrella = guarded("PYASCEND_ACLNN_OPS_MATH_H", [*includes, ""])
    (folder / "aclnn_ops_math.h").write_text(umbrella, encoding="utf-8")
    source.write_text("\n".join(code), encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
