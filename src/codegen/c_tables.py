"""Writes c_tables.h: what the C front end needs to read CANN's enums and to name their members.

src/capi/tables.pxd says what each entry is.
"""

import sys
from pathlib import Path

from tables import NOTICE, braced, constants, lookup, name_lookup, platforms, quoted


def header() -> str:
    codes = {data_type.value: dtype.name for data_type, dtype in constants.DTYPES.items()}
    soc_names = (quoted(platform.name) for platform in platforms.PLATFORMS)
    lines = [
        f"/* {NOTICE} */",
        "#pragma once",
        "#include <stddef.h>",
        '#include "codes.h"',
        lookup("DType", "dtype_of", codes, "NO_DTYPE"),
        name_lookup("status_name", [*constants.aclError, *filter(None, constants.aclnnStatus)]),
        name_lookup("data_type_name", constants.aclDataType),
        name_lookup("memcpy_kind_name", constants.aclrtMemcpyKind),
        name_lookup("malloc_policy_name", constants.aclrtMemMallocPolicy),
        f"static const char *const SOC_NAMES[] = {braced(soc_names)};",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
