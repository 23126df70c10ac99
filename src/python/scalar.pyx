"""What the core can tell Python about one scalar."""

from codes cimport DType, is_real
from core.call.check cimport describe_scalar
from core.call.scalar cimport cast_value, classify_value
from core.call.view cimport View
from pyascend._bindings.operand cimport Operand, dtype_code

from pyascend._rules import promotion


def cast_scalar(Operand scalar not None, dtype not None):
    """One value as a NumPy scalar of `dtype`, or None if no kernel makes that cast."""
    cdef Operand result = Operand.__new__(Operand)
    cdef DType target = dtype_code(dtype)
    cdef const View* view = &scalar.info.view
    if view.rank or scalar.why_unsound_now() or not (is_real(view.dtype) and is_real(target)):
        return None
    if not cast_value(view, target, &result.value):
        return None
    describe_scalar(&result.info, &result.value, target)
    return result.as_array()[()]


def value_class(Operand scalar not None, Operand tensor not None):
    """The class of the scalar's value, on which some rules depend."""
    if not scalar.info.is_scalar:
        return promotion.ValueClass.ANY_VALUE
    return promotion.ValueClass(classify_value(&scalar.info.view, tensor.info.view.dtype))
