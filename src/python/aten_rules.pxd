from codes cimport DType
from core.call.check cimport Call
from core.call.rules cimport OperatorRow


cdef bint is_usual_dtype(DType dtype, const OperatorRow* row) noexcept
cdef bint agrees_with_torch(const Call* call) noexcept
cdef bint is_torch_faster(const Call* call) noexcept
cdef bint lay_out_as_torch(Call* call) noexcept
