"""Writes c_tables.h: what the C front end needs to read CANN's enums and to word a refusal.

src/capi/tables.pxd says what each entry is.
"""

import json
import sys
from collections.abc import Iterable, Mapping
from enum import IntEnum
from pathlib import Path

from tables import NOTICE, constants, dtypes, faults, operators, platforms

STRUCTS = """
typedef struct { const char *name, *pattern, *scalar_dtypes, *out_dtypes; } PlatformText;
typedef struct { const char *input_dtypes, *why_unlisted; } ListingText;
"""


def quoted(text: str) -> str:
    return json.dumps(text)


def braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def lookup(returns: str, name: str, cases: Mapping[int, str], default: str) -> str:
    """A function of one int."""
    rows = "".join(f"    case {key}: return {value};\n" for key, value in cases.items())
    return (
        f"static inline {returns} {name}(int key) {{\n"
        f"    switch (key) {{\n{rows}    default: return {default};\n    }}\n}}"
    )


def name_lookup(name: str, members: Iterable[IntEnum]) -> str:
    return lookup("const char *", name, {m.value: quoted(m.name) for m in members}, "NULL")


def platform_text(platform: platforms.Platform) -> str:
    scalars, outs = (dtypes.names(platform.available(d)) for d in (dtypes.INPUTS, dtypes.ALL))
    return braced(map(quoted, (platform.name, f"^{platform.pattern}$", scalars, outs)))


def listing_text(platform: platforms.Platform, operator: operators.Operator) -> str:
    taken = operator.input_dtypes(platform)
    why_unlisted = "" if taken else faults.why_unlisted(operator, platform)
    return braced(map(quoted, (dtypes.names(taken), why_unlisted)))


def header() -> str:
    codes = {data_type.value: dtype.name for data_type, dtype in constants.DTYPES.items()}
    dtype_names = (quoted(dtype.numpy_name) for dtype in dtypes.DType)
    operator_names = (quoted(operator.cann_name) for operator in operators.OPERATORS)
    platform_texts = map(platform_text, platforms.PLATFORMS)
    listings = (
        braced(listing_text(platform, operator) for operator in operators.OPERATORS)
        for platform in platforms.PLATFORMS
    )
    platform_names = ", ".join(platform.name for platform in platforms.PLATFORMS)
    lines = [
        f"/* {NOTICE} */",
        "#pragma once",
        "#include <stddef.h>",
        '#include "codes.h"',
        STRUCTS,
        lookup("DType", "dtype_of", codes, "NO_DTYPE"),
        name_lookup("status_name", [*constants.aclError, *filter(None, constants.aclnnStatus)]),
        name_lookup("data_type_name", constants.aclDataType),
        name_lookup("format_name", constants.aclFormat),
        name_lookup("private_format_name", constants.PRIVATE_FORMATS),
        name_lookup("memcpy_kind_name", constants.aclrtMemcpyKind),
        name_lookup("malloc_policy_name", constants.aclrtMemMallocPolicy),
        f"static const char *const DTYPE_NAMES[] = {braced(dtype_names)};",
        f"static const char *const OPERATOR_NAMES[] = {braced(operator_names)};",
        f"static const PlatformText PLATFORM_TEXTS[] = {braced(platform_texts)};",
        f"static const ListingText LISTING_TEXTS[][OPERATOR_COUNT] = {braced(listings)};",
        f"#define PLATFORM_NAMES {quoted(platform_names)}",
        f"#define WIDE_UNSIGNED_NAMES {quoted(dtypes.names(dtypes.WIDE_UNSIGNED))}",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
