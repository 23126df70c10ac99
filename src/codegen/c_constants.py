"""Writes c_tables.h, which src/capi/acl.pxd explains, and the public constants in include/."""

import sys
from enum import IntEnum
from pathlib import Path

from tables import NOTICE, braced, constants, lookup, name_lookup, platforms, quoted

# Programs test for these, or return them as statuses of their own. No call here gives one.
OTHER_ERRORS = {
    "ACL_ERROR_NONE": 0,
    "ACL_ERROR_UNINITIALIZE": 100001,
    "ACL_ERROR_BAD_ALLOC": 200000,
    "ACL_ERROR_INVALID_DEVICE": 200002,
    "ACL_ERROR_FEATURE_UNSUPPORTED": 200006,
    "ACL_ERROR_RT_FEATURE_NOT_SUPPORT": 207000,
    "ACL_ERROR_INTERNAL_ERROR": 500000,
    "ACL_ERROR_FAILURE": 500001,
    "ACL_ERROR_RT_FAILURE": 500003,
}
OTHER_STATUSES = {
    "ACLNN_ERR_INNER_INFERSHAPE_ERROR": 561001,
    "ACLNN_ERR_INNER_TILING_ERROR": 561002,
    "ACLNN_ERR_INNER_FIND_KERNEL_ERROR": 561003,
    "ACLNN_ERR_INNER_CREATE_EXECUTOR": 561101,
    "ACLNN_ERR_INNER_NULLPTR": 561103,
}


def guarded(guard: str, lines: list[str]) -> str:
    return "\n".join(
        [f"/* {NOTICE} */", f"#ifndef {guard}", f"#define {guard}", "", *lines, "#endif\n"]
    )


def enum_lines(enum: type[IntEnum]) -> list[str]:
    members = ",\n".join(f"    {member.name} = {member.value}" for member in enum)
    name = enum.__name__
    return [f"/* {enum.__doc__} */", f"typedef enum {name} {{", members, f"}} {name};", ""]


def acl_constants() -> str:
    errors = {error.name: error.value for error in constants.aclError} | OTHER_ERRORS
    lines = [
        f"/* {constants.aclError.__doc__} Each is an int, and a constant expression. */",
        "#ifdef __cplusplus",
        *(f"static const int {name} = {value};" for name, value in errors.items()),
        "#else",
        *(f"enum {{ {name} = {value} }};" for name, value in errors.items()),
        "#endif",
        "",
    ]
    for enum in constants.ENUMS:
        if enum is not constants.aclError:
            lines += enum_lines(enum)
    return guarded("PYASCEND_ACL_CONSTANTS_H", lines)


def op_errno() -> str:
    statuses = {status.name: status.value for status in constants.aclnnStatus} | OTHER_STATUSES
    macros = [f"#define {name} {value}" for name, value in statuses.items()]
    return guarded("PYASCEND_OP_ERRNO_H", [f"/* {constants.aclnnStatus.__doc__} */", *macros, ""])


def private_tables() -> str:
    codes = {data_type.value: dtype.name for data_type, dtype in constants.DTYPES.items()}
    soc_names = (quoted(platform.name) for platform in platforms.PLATFORMS)
    lines = [
        "#include <stddef.h>",
        '#include "codes.h"',
        lookup("DType", "dtype_of", codes, "NO_DTYPE"),
        name_lookup("status_name", [*constants.aclError, *filter(None, constants.aclnnStatus)]),
        name_lookup("data_type_name", constants.aclDataType),
        name_lookup("memcpy_kind_name", constants.aclrtMemcpyKind),
        name_lookup("malloc_policy_name", constants.aclrtMemMallocPolicy),
        f"static const char *const SOC_NAMES[] = {braced(soc_names)};",
    ]
    return guarded("PYASCEND_C_TABLES_H", lines)


if __name__ == "__main__":
    for name, text in (
        ("include/aclnn/opdev/op_errno.h", op_errno()),
        ("include/acl/acl_constants.h", acl_constants()),
        ("c_tables.h", private_tables()),
    ):
        path = Path(sys.argv[1]).parent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
