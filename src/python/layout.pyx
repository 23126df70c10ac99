"""Has the core check a layout that a program describes, and makes an operand of it."""

cimport numpy as cnp
from cpython.array cimport array
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t

from codes cimport NO_FAULT, TOO_LARGE, Fault
from core.call.layout cimport (
    UNKNOWN_SIZE, GivenLayout, Layout, Room, check_layout, read_layout, word_layout_fault,
)
from core.call.text cimport MESSAGE_BYTES, Text, empty_text
from core.call.view cimport MAX_RANK
from pyascend._bindings.operand cimport Operand, as_tuple, dtype_code

from pyascend._bindings.operand import describe

cnp.import_array()


class BadLayout(Exception):
    """The description makes no sense. The text completes a sentence about the tensor."""


cdef int64_t clamped(object number) except? -1:
    """The core refuses a number long before it reaches these bounds."""
    return max(min(number, <object>INT64_MAX), <object>INT64_MIN)


cdef array as_array(tuple numbers):
    """With one more at the end, so that even an empty one has an address."""
    return array("q", [clamped(number) for number in (*numbers, 0)])


def lay_over(cnp.dtype dtype not None, tuple shape not None, tuple strides not None, offset,
             int format, tuple storage_shape, cnp.ndarray memory):
    """An operand in `memory`, which may be None. Strides and offset count bytes.

    If it does not fit, the operand says why it is unsound.
    """
    if len(strides) != len(shape):
        raise ValueError("there must be one stride for each axis")
    cdef array sizes = as_array(shape), steps = as_array(strides)
    cdef array storage_sizes = as_array(storage_shape or ())
    cdef GivenLayout given = GivenLayout(
        sizes=<int64_t*>sizes.data.as_voidptr, strides=<int64_t*>steps.data.as_voidptr,
        rank=len(shape), offset=clamped(offset), unit=1, dtype=dtype_code(dtype), format=format,
        storage_sizes=NULL, storage_rank=len(storage_shape or ()))
    if storage_shape is not None:
        given.storage_sizes = <int64_t*>storage_sizes.data.as_voidptr
    cdef Room room = Room(0, UNKNOWN_SIZE if memory is None else cnp.PyArray_NBYTES(memory))
    cdef Layout layout
    read_layout(&layout, &given)

    cdef char chars[MESSAGE_BYTES]
    cdef Text text = empty_text(chars, sizeof(chars))
    cdef Fault fault = check_layout(&layout, room)
    word_layout_fault(&text, &layout, room)
    why_unsound = None if fault == NO_FAULT else chars.decode()
    if NO_FAULT < fault < TOO_LARGE:
        raise BadLayout(why_unsound)
    cdef Operand operand = describe(
        dtype, tuple(sizes)[:-1], as_tuple(layout.view.strides, MAX_RANK), memory, layout.offset,
        why_unsound)
    operand.info.format = format
    return operand
