"""Every operator's two-phase calls, under CANN's names. The stub beside this file is generated."""

from pyascend._rules.aclnn_forms import FORMS
from pyascend.aclnn._phases import phases_of

_CALLS = {phase.__name__: phase for form in FORMS for phase in phases_of(form)}
globals().update(_CALLS)
__all__ = list(_CALLS)
