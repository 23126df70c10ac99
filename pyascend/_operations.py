"""`lt`, `lt_` and their siblings, under their names. The stub beside this file is generated."""

from pyascend._functions import FUNCTIONS

globals().update(FUNCTIONS)
__all__ = list(FUNCTIONS)
