"""Each library's fastest way to do a workload. A library that cannot do it gives None.

Tensors are converted, graphs compiled and results allocated beforehand, so only the work is timed.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

import pyascend
from bench.workloads import DTYPES, Operands

Runner = Callable[[], Any]
BF16 = DTYPES["bf16"]
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_UFUNCS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
NUMPY_FUNCTIONS = dict(zip(COMPARISONS, _UFUNCS, strict=True))
ONNX_NODES = {"lt": "Less", "le": "LessOrEqual", "gt": "Greater", "ge": "GreaterOrEqual"}


def runner(function: Callable[..., Any], a: Any, b: Any, out: Any) -> Runner:
    if out is None:
        return lambda: function(a, b)
    return lambda: function(a, b, out=out)


def as_torch(value: Any) -> Any:
    import torch

    if np.ndim(value) == 0:
        return value
    if value.dtype != BF16:
        return torch.from_numpy(value)
    return torch.from_numpy(value.view("i2")).view(torch.bfloat16)


def with_pyascend(x: Operands) -> Runner:
    return runner(getattr(pyascend, x.operator), x.a, x.b, x.out)


def with_numpy(x: Operands) -> Runner:
    return runner(NUMPY_FUNCTIONS[x.operator], x.a, x.b, x.out)


def with_torch(x: Operands) -> Runner | None:
    import torch

    is_reversed = min((*x.a.strides, *np.asarray(x.b).strides)) < 0
    if is_reversed or x.compute.name in ("uint16", "uint32", "uint64"):
        return None
    return runner(getattr(torch, x.operator), *map(as_torch, (x.a, x.b, x.out)))


def with_onnxruntime(x: Operands) -> Runner | None:
    import onnx.parser
    import onnxruntime

    feeds = {"a": x.a, "b": x.b if np.ndim(x.b) else np.array(x.b, x.compute)}
    if any(v.dtype == BF16 or not v.flags.c_contiguous for v in feeds.values()):
        return None
    out_dtype = np.dtype(bool) if x.out is None else x.out.dtype
    compute, result = map(onnx.helper.np_dtype_to_tensor_dtype, (x.compute, out_dtype))

    def typed(dtype: np.dtype, shape: tuple[int, ...]) -> str:
        code = onnx.helper.np_dtype_to_tensor_dtype(dtype)
        return onnx.TensorProto.DataType.Name(code).lower() + (str(list(shape)) if shape else "")

    inputs = ", ".join(f"{typed(v.dtype, v.shape)} {name}" for name, v in feeds.items())
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 18]>
        compare ({inputs}) => ({typed(out_dtype, np.broadcast(x.a, x.b).shape)} out) {{
            left = Cast <to = {compute}> (a)
            right = Cast <to = {compute}> (b)
            truth = {ONNX_NODES.get(x.operator, "Equal")} (left, right)
            answer = {"Not" if x.operator == "ne" else "Identity"} (truth)
            out = Cast <to = {result}> (answer)
        }}""")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    if x.out is None:
        return lambda: session.run(None, feeds)
    bound = session.io_binding()
    for name, value in feeds.items():
        bound.bind_cpu_input(name, value)
    bound.bind_ortvalue_output("out", onnxruntime.OrtValue.ortvalue_from_numpy(x.out))
    return lambda: (feeds, session.run_with_iobinding(bound))  # the binding only points at them


def with_xla(x: Operands) -> Runner:
    import jax

    jax.config.update("jax_enable_x64", True)
    inputs = [jax.device_put(dense) for dense in x.dense]

    def compare(inputs: list[Any], recycled: Any) -> Any:
        a, b = (view(dense).astype(x.compute) for view, dense in zip(x.views, inputs, strict=True))
        truth = getattr(operator, x.operator)(a, b)
        return truth if recycled is None else truth.astype(recycled.dtype)

    compiled = jax.jit(compare, donate_argnames="recycled", keep_unused=True)
    if x.out is None:
        return lambda: compiled(inputs, None).block_until_ready()
    results = [jax.numpy.array(x.out)]
    return lambda: results.append(compiled(inputs, results.pop()).block_until_ready())


_ALL: dict[str, tuple[Callable[[Operands], Runner | None], list[str]]] = {
    "pyascend": (with_pyascend, []),
    "NumPy": (with_numpy, []),
    "PyTorch": (with_torch, ["torch"]),
    "ONNX Runtime": (with_onnxruntime, ["onnx", "onnxruntime"]),
    "XLA": (with_xla, ["jax"]),
}
LIBRARIES = {name: make for name, (make, needs) in _ALL.items() if all(map(find_spec, needs))}
