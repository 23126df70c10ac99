"""How a handle from pyascend.acl describes itself to the layers below it."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.operand import Operand


class Description(NamedTuple):
    """With the layout as it was given, of which an operand keeps only what a call needs."""

    operand: Operand
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()  # in elements
    has_private_format: bool = False


class Described:
    """A plain class, as an abstract one would slow the checks of a handle's type."""

    __slots__ = ()

    def __description__(self, name: str) -> Description:
        """For the argument of that name. Raises Refusal if the handle is unusable."""
        raise NotImplementedError
