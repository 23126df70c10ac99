"""Writes the operators' C entry points, opapi.c, and their headers in include/aclnnop beside it."""

import sys
from pathlib import Path

from c_constants import guarded
from tables import NOTICE, aclnn_forms, braced, operators, quoted

Form = aclnn_forms.Form


def first_phase(form: Form) -> str:
    parameters = ", ".join(f"{takes.value}{name}" for name, takes in form.parameters.items())
    return (
        f"aclnnStatus {form.label}GetWorkspaceSize(\n"
        f"    {parameters},\n    uint64_t *workspaceSize, aclOpExecutor **executor)"
    )


def second_phase(form: Form) -> str:
    return (
        f"aclnnStatus {form.label}(\n"
        "    void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream)"
    )


def declarations(form: Form) -> str:
    return f"""\
/* {form.formula}. The first phase checks, and the second runs. */
{first_phase(form)};
{second_phase(form)};
"""


def definitions(form: Form) -> str:
    signature = f"{form.label}_signature"
    operands = (form.out_name, *form.input_names)
    names = (*operands, *form.attribute_names)
    arguments = (name if form.parameters[name].is_handle else f"&{name}" for name in names)
    return f"""\
static const char *const {form.label}_names[] = {braced(map(quoted, names))};
static const OpSignature {signature} = {{
    .first_phase = "{form.label}GetWorkspaceSize",
    .second_phase = "{form.label}",
    .names = {form.label}_names,
    .index = {aclnn_forms.FORMS.index(form)},
    .op = {operators.OPERATORS.index(form.operator)},
    .operand_count = {len(operands)},
    .options = {form.options.value},
    .takes_scalar = {int(form.takes_scalar)},
}};

{first_phase(form)} {{
    const void *arguments[] = {braced(arguments)};
    return pyascend_first_phase(&{signature}, arguments, workspaceSize, executor);
}}

{second_phase(form)} {{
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
    for header in dict.fromkeys(form.header for form in aclnn_forms.FORMS):
        stem = header.removesuffix(".h")
        forms = [form for form in aclnn_forms.FORMS if form.header == header]
        (folder / f"{stem}.h").write_text(operator_header(stem, forms), encoding="utf-8")
        includes.append(f'#include "aclnnop/{stem}.h"')
        code += map(definitions, forms)
    umbrella = guarded("PYASCEND_ACLNN_OPS_MATH_H", [*includes, ""])
    (folder / "aclnn_ops_math.h").write_text(umbrella, encoding="utf-8")
    source.write_text("\n".join(code), encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
