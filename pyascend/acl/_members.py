"""Each enum member under its bare name, as in C. The stub beside this file is generated."""

from pyascend._rules.constants import ENUMS

_MEMBERS = {name: member for enum in ENUMS for name, member in enum.__members__.items()}
globals().update(_MEMBERS)
__all__ = list(_MEMBERS)
