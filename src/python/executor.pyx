"""The hot part of aclnn's two phases: plain operands that pass their checks and stay as they are.

Whatever else turns up goes back to pyascend/aclnn, which has the statuses and the messages.
"""

from codes cimport IN_PLACE, NO_FAULT
from pyascend._bindings.call cimport CheckedCall, check
from pyascend._bindings.operand cimport Operand, from_plain
from pyascend._bindings.settings cimport platform_index


cdef class HandleBase:
    """What this module needs of a handle, such as an aclTensor."""

    cdef public object _content  # such as an Operand, or else why there is none


cdef class MemoryBase:
    """What this module needs of device memory."""

    cdef public object _bytes  # None once it is freed


cdef bint is_unchanged(Operand operand) except -1:
    if isinstance(operand.source, MemoryBase):
        return (<MemoryBase>operand.source)._bytes is not None
    return operand.is_unchanged()


cdef Operand plain_operand(object argument, bint is_scalar):
    """None unless the argument is of that kind, and needs no closer look."""
    cdef Operand operand
    if isinstance(argument, HandleBase):
        content = (<HandleBase>argument)._content
        if type(content) is not Operand or not is_unchanged(<Operand>content):
            return None
        operand = <Operand>content
    else:
        operand = from_plain(argument)
    return operand if operand is not None and operand.info.is_scalar == is_scalar else None


def check_if_plain(int op, int options, bint takes_scalar, tuple arguments not None):
    """A first phase with no attributes. None if an argument is not plain, or it is refused."""
    cdef bint in_place = options & IN_PLACE
    cdef Py_ssize_t count = len(arguments) - (not in_place), i
    cdef list inputs = []
    for i in range(count):
        operand = plain_operand(arguments[i], takes_scalar and i == count - 1)
        if operand is None:
            return None
        inputs.append(operand)
    cdef Operand out = inputs[0] if in_place else plain_operand(arguments[count], False)
    if out is None:
        return None
    cdef CheckedCall call = check(op, platform_index(None), tuple(inputs), out, False, (), options)
    return call if call.fault_code == NO_FAULT else None


cdef bint is_usable(Operand operand) except -1:
    return operand.info.view.data != NULL and is_unchanged(operand)


def is_ready(CheckedCall call not None):
    """Whether it can run as it is. If not, its operands must be looked at again."""
    for operand in call.inputs:
        if not is_usable(operand):
            return False
    return is_usable(call.out)
