"""Memory that ends at an unreadable page."""

import ctypes
import mmap

import numpy as np

libc = ctypes.CDLL(None)


def make_unreadable(pages):
    assert libc.mprotect(ctypes.c_void_p(pages.ctypes.data), ctypes.c_size_t(pages.size), 0) == 0


def guarded(size, at_end):
    """`size` bytes that touch an unreadable page, so that a stray access kills the test run."""
    page = mmap.PAGESIZE
    block = np.frombuffer(mmap.mmap(-1, (size // page + 3) * page), np.uint8)
    make_unreadable(block[:page])
    make_unreadable(block[-page:])
    start = block.size - page - size if at_end else page
    return block[start : start + size]


def guarded_copy(array, at_end):
    copy = guarded(array.nbytes, at_end).view(array.dtype)
    copy[:] = array
    return copy
