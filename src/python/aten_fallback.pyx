"""What our kernels share: each hands a call that it does not take back to the one it replaced.

No Python code runs here: torch.compile would trace it, and a warning would name its line.
"""

from pyascend._bindings.libtorch cimport index_tensor
from pyascend._bindings.torch_tensors cimport is_plain_tensor, runs_eagerly

from pyascend._bindings import torch_tensors

cdef object torch
cdef object has_function_mode, put_by_index, int32, int64  # too costly to look up in each call


def connect(module):
    """Must be given torch before any kernel is made."""
    global torch, has_function_mode, put_by_index, int32, int64
    torch = module
    torch_tensors.connect(torch)
    has_function_mode = torch._C._is_torch_function_mode_enabled
    put_by_index, int32, int64 = torch._index_put_impl_, torch.int32, torch.int64


cdef bint counts_versions() except -1:
    """Whether a write would raise a tensor's version. Inside another kernel or a mode, none may."""
    return not torch._C._dispatch_tls_is_dispatch_key_excluded(torch.DispatchKey.ADInplaceOrView)


cdef inline bint has_integers(object index) except -1:
    dtype = index.dtype if is_plain_tensor(index) else None
    return dtype is int64 or dtype is int32


cdef object index_by_integers(tuple arguments, bint in_place):
    """That is never ours, but it is common, and often long. Returns None for any other indexing.

    These two ways to torch's kernel are cheaper than the general one, and release the GIL.
    """
    cdef list indices = arguments[1]
    for index in indices:
        if not (has_integers(index) or (index is None and not in_place)):
            return None
    if not is_plain_tensor(arguments[0]):
        return None
    if not in_place:
        return index_tensor(arguments[0], indices)
    if not is_plain_tensor(arguments[2]):
        return None
    return put_by_index(arguments[0], tuple(indices), *arguments[2:])


cdef object wrapped_dtype(object number):
    if type(number) is int:
        return int64 if number < 2 ** 63 else torch.uint64
    return {bool: torch.bool, float: torch.float64, complex: torch.complex128}[type(number)]


cdef class Replacement:
    """Of an overload's present CPU kernel. pyascend/_accelerate/overloads.py has the fields."""

    def __init__(self, overload):
        self.call_boxed = torch.library.get_kernel(overload.name, "CPU").call_boxed
        self.keys = torch.DispatchKeySet(torch.DispatchKey.CPU)
        self.is_indexing, self.in_place = overload.operator.mask_leads, overload.in_place
        self.tensor_places, self.promoted_places = overload.tensor_places, overload.promoted_places

    cdef object run(self, tuple arguments, dict options):
        """Returns the result, or None, with nothing written, if the call is for torch."""
        raise NotImplementedError

    def __call__(self, *arguments, **options):
        # No mode, trace or transform may see the calls to torch that a kernel makes.
        cdef bint is_unseen = runs_eagerly() and not has_function_mode()
        try:
            if is_unseen and (result := self.run(arguments, options)) is not None:
                self.calls_run += 1
                return result
        except MemoryError:  # nothing has been written, and torch has its own error for it
            pass
        self.calls_left += 1
        if self.is_indexing and is_unseen:
            if (result := index_by_integers(arguments, self.in_place)) is not None:
                return result
        for place in self.tensor_places:
            if is_number(arguments[place]):
                return self.call_boxed(self.keys, *self.with_tensors(arguments), **options)
        return self.call_boxed(self.keys, *arguments, **options)

    cdef list with_tensors(self, tuple arguments):
        """Makes 0-d tensors of the numbers that stand for tensors.

        torch wraps the 1 in `x & 1` in a tensor that promotes as a number does. It reaches Python
        as a number, and cannot be wrapped again, so it gets the dtype that torch would cast it to.
        """
        cdef list tensors = list(arguments)
        for place in self.tensor_places:
            number = arguments[place]
            if not is_number(number):
                continue
            tensors[place] = torch.scalar_tensor(number, dtype=wrapped_dtype(number), device="cpu")
            if place in self.promoted_places:
                common = torch.result_type(*[arguments[i] for i in self.promoted_places])
                tensors[place] = tensors[place].to(dtype=common)
        return tensors
