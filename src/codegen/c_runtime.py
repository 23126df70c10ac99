"""Writes runtime.c, the source of both libascendcl and libacl_rt, and runtime.ld beside it.

CANN has its runtime under both names, and a process may load both. They must share one state, so
each only forwards to libpyascend_runtime. There, runtime.ld gives each function a second name.
"""

import re
import sys
from pathlib import Path

from tables import NOTICE

HEADERS = Path(__file__).parents[1] / "capi" / "include" / "acl"
DECLARATION = re.compile(r"^(\w[\w ]* \**)(acl\w+)\(([^)]*)\);", re.MULTILINE)


def forwarder(result: str, name: str, parameters: str) -> str:
    arguments = [] if parameters == "void" else re.findall(r"(\w+)(?:,|$)", parameters)
    return f"""\
{result}pyascend_{name}({parameters});
{result}{name}({parameters}) {{ return pyascend_{name}({", ".join(arguments)}); }}
"""


def write(source: Path) -> None:
    headers = "".join(path.read_text("utf-8") for path in sorted(HEADERS.glob("*.h")))
    functions = DECLARATION.findall(headers)
    code = [f"/* {NOTICE} */", '#include "acl/acl.h"\n', *(forwarder(*f) for f in functions)]
    source.write_text("\n".join(code), encoding="utf-8")
    aliases = "".join(f"pyascend_{name} = {name};\n" for _, name, _ in functions)
    source.with_suffix(".ld").write_text(f"/* {NOTICE} */\n{aliases}", encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
