"""Finds the compiled modules, and says plainly when they are missing or out of date."""

from __future__ import annotations

import os
from collections.abc import Iterable

_REBUILD = "run `pip install .` in the repository's root"


def _changed_sources(checkout: str, record: list[str]) -> list[str]:
    import hashlib

    changed = []
    for line in record:
        digest, name = line.split(" ", 1)
        try:
            with open(os.path.join(checkout, name), "rb") as source:
                if hashlib.file_digest(source, "sha256").hexdigest() != digest:
                    changed.append(name)
        except FileNotFoundError:
            changed.append(name)
    return changed


def verified_version(package_path: Iterable[str]) -> str:
    """The version of the build that an import will use. Raises ImportError if it is unfit."""
    records = (os.path.join(folder, "_bindings", "build.txt") for folder in package_path)
    found = next(filter(os.path.exists, records), None)
    if found is None:
        raise ImportError(f"pyascend's compiled modules are not built for this Python: {_REBUILD}")
    with open(found, encoding="utf-8") as file:
        version, *record = file.read().splitlines()
    checkout = os.path.dirname(os.path.dirname(__file__))
    in_checkout = os.path.isdir(os.path.join(checkout, "src", "kernels"))
    if in_checkout and (changed := _changed_sources(checkout, record)):
        raise ImportError(f"pyascend's build is stale, as {', '.join(changed)} changed: {_REBUILD}")
    return version
