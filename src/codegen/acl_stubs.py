"""Writes the stubs of aclnn's calls and acl's constants, into the given package folder."""

import sys
from pathlib import Path

from tables import NOTICE, aclnn_forms, constants


def phases(form: aclnn_forms.Form) -> str:
    parameters = ", ".join(f"{name}: object" for name in form.parameters)
    return f'''
def {form.label}GetWorkspaceSize(
    {parameters}
) -> tuple[aclnnStatus, int, aclOpExecutor | None]:
    """Checks `{form.formula}`, and returns `(status, workspaceSize, executor)`."""

def {form.label}(
    workspace: object, workspaceSize: int, executor: aclOpExecutor | None, stream: object = None
) -> aclnnStatus:
    """Runs `{form.formula}`, given the executor from `{form.label}GetWorkspaceSize`."""
'''


def calls_stub() -> str:
    forms = aclnn_forms.FORMS
    names = [form.label + suffix for form in forms for suffix in ("GetWorkspaceSize", "")]
    return f"""\
# {NOTICE}
from pyascend._rules.constants import aclnnStatus
from pyascend.aclnn._executor import aclOpExecutor

__all__ = {names}
{"".join(map(phases, forms))}"""


def members_stub() -> str:
    enums = {name: enum.__name__ for enum in constants.ENUMS for name in enum.__members__}
    members = "".join(f"{name}: constants.{enum}\n" for name, enum in enums.items())
    return f"""\
# {NOTICE}
from pyascend._rules import constants

__all__ = {list(enums)}

{members}"""


if __name__ == "__main__":
    Path(sys.argv[1], "aclnn/_calls.pyi").write_text(calls_stub(), encoding="utf-8")
    Path(sys.argv[1], "acl/_members.pyi").write_text(members_stub(), encoding="utf-8")
