"""Which platform applies, and what its rules say. The rules are Python; this only remembers."""

from cpython.contextvars cimport get_value
from libc.stdlib cimport calloc

from pyascend._engine.operand cimport Operand
from pyascend._kernels.table cimport C64, DTYPE_COUNT, DType

from contextvars import ContextVar

from pyascend import _dtypes, _rules
from pyascend._operators import OPERATORS
from pyascend._platforms import PLATFORMS, find_platform
from pyascend._promotion import Kind, Side


cdef enum:
    SIDES = 39  # KINDS for each of the 13 input dtypes

cdef int operator_count = len(OPERATORS)
cdef Verdict* cache = <Verdict*>calloc(
    len(PLATFORMS) * operator_count * SIDES * SIDES, sizeof(Verdict))
if cache == NULL:
    raise MemoryError

cdef int process_platform = 0
cdef dict platform_indices = {platform.name: i for i, platform in enumerate(PLATFORMS)}
cdef object override = ContextVar("pyascend_platform")
PLATFORM_OVERRIDE = override  # holds an index into PLATFORMS


def set_process_platform(name):
    global process_platform
    process_platform = PLATFORMS.index(find_platform(name))


cpdef int platform_index(object name) except -1:
    """Of the named platform, or for None of the one in force."""
    index = get_value(override) if name is None else (
        platform_indices.get(name) if type(name) is str else None)
    if index is not None:
        return index
    return process_platform if name is None else PLATFORMS.index(find_platform(name))


cdef inline int kind_of(Operand operand, Operand other) noexcept:
    """Two scalars count as two 0-d tensors."""
    if operand.view.rank:
        return TENSOR
    return SCALAR if operand.is_scalar and not other.is_scalar else ZERO_D


cdef object dtype_of(Operand operand):
    return operand.dtype if operand.view.dtype == DTYPE_COUNT else _dtypes.ALL[operand.view.dtype]


cdef object side_of(Operand operand, Operand other, str name):
    known_scalar = operand.is_scalar and operand.view.dtype < C64
    value = operand.as_array()[()] if known_scalar else None
    return Side(name, dtype_of(operand), Kind(kind_of(operand, other)), value)


cdef Verdict* cache_entry(int operator, int platform, DType a, int a_kind, DType b,
                          int b_kind) noexcept:
    if a >= C64 or b >= C64:
        return NULL
    return &cache[((platform * operator_count + operator) * SIDES + <int>a * KINDS + a_kind) * SIDES
                  + <int>b * KINDS + b_kind]


cdef int judge(Verdict* verdict, int operator, int platform, tuple names,
               Operand a, Operand b, Operand out) except -1:
    """Raises Refusal unless the dtypes are accepted. `out` is None for the default dtype."""
    cdef int bit = DEFAULT_OUT if out is None else out_bit(out.view.dtype)
    cdef Verdict* known = cache_entry(
        operator, platform, a.view.dtype, kind_of(a, b), b.view.dtype, kind_of(b, a))
    if known != NULL and known.outs & bit:
        verdict[0] = known[0]
        return 0
    ruling = _rules.judge(
        OPERATORS[operator], PLATFORMS[platform], side_of(a, b, names[0]), side_of(b, a, names[1]),
        None if out is None else Side(names[2], dtype_of(out), Kind.TENSOR, None))
    verdict.compute, verdict.scalar_rule = _dtypes.ALL.index(ruling.compute), ruling.scalar_rule
    if known != NULL and not ruling.depends_on_value:
        verdict.outs = known.outs | bit
        known[0] = verdict[0]
    return 0
