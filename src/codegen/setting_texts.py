"""Writes setting_texts.h: the texts against which src/core/run/settings.pyx matches a variable."""

import json
import sys
from pathlib import Path

from tables import NOTICE, braced, platforms


def header() -> str:
    patterns = (json.dumps(f"^{platform.pattern}$") for platform in platforms.PLATFORMS)
    names = ", ".join(platform.name for platform in platforms.PLATFORMS)
    lines = [
        f"/* {NOTICE} */",
        f"static const char *PLATFORM_PATTERNS[] = {braced(patterns)};",
        f"#define PLATFORM_NAMES {json.dumps(names)}",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
