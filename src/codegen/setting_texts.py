"""Writes setting_texts.h: the texts against which src/core/run/settings.pyx matches a variable."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from tables import NOTICE, platforms


def string_list(name: str, texts: Iterable[str]) -> str:
    """In UTF-8, and ended by NULL."""
    literals = ('"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"' for text in texts)
    return f"static const char *{name}[] = {{{', '.join(literals)}, NULL}};"


def header() -> str:
    characters = [chr(code) for code in range(sys.maxunicode + 1)]
    names = ", ".join(platform.name for platform in platforms.PLATFORMS)
    lines = [
        f"/* {NOTICE} */",
        "#include <stddef.h>",
        string_list("SPACES", filter(str.isspace, characters)),
        string_list("DIGITS", filter(str.isdecimal, characters)),
        string_list("PLATFORM_PATTERNS", (f"^{p.pattern}$" for p in platforms.PLATFORMS)),
        f"#define PLATFORM_NAMES {json.dumps(names)}",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
