from typing import final

from pyascend._bindings.aten_fallback import Replacement

@final
class IsinKernel(Replacement): ...
