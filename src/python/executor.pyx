"""The hot part of aclnn's two phases: plain operands that pass their checks and stay as they are.

Whatever else turns up goes back to pyascend/aclnn, which has the statuses and the messages.
"""

cimport cython

from codes cimport NO_FAULT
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


@cython.final
@cython.freelist(4)
cdef class Binding:
    """What an executor holds until it is used up.

    A move replaces one item of `operands`. That is atomic, so no thread undoes another's move.
    """

    cdef readonly tuple arguments  # the inputs as the first phase got them, and any `out`
    cdef readonly list operands  # one for each argument, at its present address
    cdef readonly tuple axes  # of a reduction, or None for all
    cdef readonly bint keepdims
    cdef public CheckedCall call  # the last that was checked, perhaps for other operands

    def __cinit__(self, tuple arguments not None, CheckedCall call not None, tuple axes=None,
                  bint keepdims=False):
        self.arguments, self.call, self.axes, self.keepdims = arguments, call, axes, keepdims
        self.operands = list(call.inputs)
        if len(arguments) > len(call.inputs):
            self.operands.append(call.out)

    def ready_call(self):
        """`call` if it can run as it is; None if the operands must be looked at again."""
        cdef CheckedCall call = self.call
        cdef Operand operand
        cdef Py_ssize_t i
        for i in range(len(self.operands)):
            operand = self.operands[i]
            if operand is not (call.inputs[i] if i < len(call.inputs) else call.out):
                return None
            if operand.info.view.data == NULL or not is_unchanged(operand):
                return None
        return call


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


def bind_if_plain(int op, int options, bint in_place, bint takes_scalar, tuple arguments not None):
    """An element-wise first phase. Returns None if an argument is not plain, or it is refused."""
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
    cdef CheckedCall call = check(
        op, platform_index(None), tuple(inputs), out, False, (), options)
    return Binding.__new__(Binding, arguments, call) if call.fault_code == NO_FAULT else None
