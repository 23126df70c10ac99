"""The hot part of aclnn's two phases: plain operands that pass their checks and stay as they are.

Whatever else turns up goes back to pyascend/aclnn, which has the statuses and the messages.
"""

cimport cython

from codes cimport NO_FAULT
from pyascend._bindings.call cimport CheckedCall
from pyascend._bindings.operand cimport Operand, from_plain
from pyascend._bindings.settings cimport platform_index

from pyascend._bindings.call import check

cdef object tensor_type = None, scalar_type = None, memory_type = None


def connect(tensor, scalar, memory):
    """Takes the classes aclTensor, aclScalar and DeviceMemory."""
    global tensor_type, scalar_type, memory_type
    tensor_type, scalar_type, memory_type = tensor, scalar, memory


cdef bint is_unchanged(Operand operand) except -1:
    if type(operand.source) is memory_type:
        return operand.source._bytes is not None  # it was not freed
    return operand.is_unchanged()


@cython.final
@cython.freelist(4)
cdef class Binding:
    """What an executor holds until it is used up.

    A move replaces one item of `operands`. That is atomic, so no thread undoes another's move.
    """

    cdef readonly tuple arguments  # as the first phase got them: two in place, or else three
    cdef readonly list operands  # one for each argument, at its present address
    cdef public CheckedCall call  # the last that was checked, perhaps for other operands

    def __cinit__(self, tuple arguments not None, CheckedCall call not None):
        self.arguments, self.call = arguments, call
        self.operands = [call.a, call.b]
        if len(arguments) == 3:
            self.operands.append(call.out)

    def ready_call(self):
        """`call` if it can run as it is; None if the operands must be looked at again."""
        cdef CheckedCall call = self.call
        cdef Operand operand
        if call.a is not self.operands[0] or call.b is not self.operands[1]:
            return None
        if len(self.operands) == 3 and call.out is not self.operands[2]:
            return None
        for operand in self.operands:
            if operand.info.view.data == NULL or not is_unchanged(operand):
                return None
        return call


cdef Operand plain_operand(object argument, bint is_scalar):
    """None unless the argument is of that kind, and needs no closer look."""
    cdef Operand operand
    if type(argument) is tensor_type or type(argument) is scalar_type:
        content = argument._content
        if type(content) is not Operand or not is_unchanged(<Operand>content):
            return None
        operand = <Operand>content
    else:
        operand = from_plain(argument)
    return operand if operand is not None and operand.info.is_scalar == is_scalar else None


def bind_if_plain(int op, bint takes_scalar, tuple arguments not None):
    """The first phase. Returns None if an argument is not plain, or the call is refused."""
    cdef Operand a = plain_operand(arguments[0], False)
    cdef Operand b = plain_operand(arguments[1], takes_scalar)
    cdef Operand out = plain_operand(arguments[2], False) if len(arguments) == 3 else a
    if a is None or b is None or out is None:
        return None
    cdef CheckedCall call = check(op, platform_index(None), a, b, out)
    return Binding.__new__(Binding, arguments, call) if call.fault_code == NO_FAULT else None
