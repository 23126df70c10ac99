"""One finding of an audit, as a user gets it."""

from __future__ import annotations

from typing import Any, NamedTuple, Self


class _Fields(NamedTuple):
    kind: str  # "refused", "differs", "aicpu", "waits" or "unlisted"
    platform: str
    op: str  # such as "lt", also for in-place forms and aliases; or "cast"
    file: str
    line: int
    calls: int  # how many of the line's calls it holds for
    message: str  # about the first of them, and the first with each other scalar or dtype


class Finding(_Fields):
    """What one chip does with one operator's calls from one source line.

    It is the tuple (kind, platform, op, file, line, calls, message), with three more attributes:

    elements  how many its calls handled in all
    caller    (file, line) of the innermost frame outside site-packages and the standard library,
              or None
    origin    in a backward pass, (operator, file, line) of the forward call behind it; else None
    """

    elements: int = 0
    caller: tuple[str, int] | None = None
    origin: tuple[str, str, int] | None = None

    def _replace(self, /, **changes: Any) -> Self:
        """It takes the three attributes too."""
        attributes = {
            name: changes.pop(name, getattr(self, name))
            for name in ("elements", "caller", "origin")
        }
        finding = super()._replace(**changes)
        vars(finding).update(attributes)
        return finding

    __replace__ = _replace
