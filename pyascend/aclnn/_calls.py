"""Every operator's two-phase calls, under CANN's names. The stub beside this file is generated."""

from pyascend._rules.operators import OPERATORS
from pyascend.aclnn._phases import phases_of

_CALLS = {phase.__name__: phase for operator in OPERATORS for phase in phases_of(operator)}
globals().update(_CALLS)
__all__ = list(_CALLS)
