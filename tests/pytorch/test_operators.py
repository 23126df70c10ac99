"""With pyascend.torch imported, every way that torch records a call gives the eager answer."""

import contextlib
import io
import mmap
import os
import tempfile

import numpy as np
import pytest

import pyascend
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from reference.samples import run_python

torch = pytest.importorskip("torch")
SIGNATURES = pytest.importorskip("pyascend.torch._operators.overloads").SIGNATURES
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
FlopCounterMode = pytest.importorskip("torch.utils.flop_counter").FlopCounterMode

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore:.*get_attr"),  # torch 2.6, when it exports a constant
]


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, y):
        return self.function(x, y)


def compiled(function, **options):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, **{"backend": "aot_eager", **options})


def exported(function, inputs, **options):
    return torch.export.export(Module(function), inputs, **options).module()


def vmapped(function):
    return lambda x, y: torch.vmap(function)(torch.stack([x + 1, x]), torch.stack([y, y]))[1]


RECORDERS = {
    "compile": lambda f, inputs: compiled(f),
    "compile, dynamic": lambda f, inputs: compiled(f, dynamic=True),
    "export": lambda f, inputs: exported(f, inputs, strict=False),
    "export, strict": lambda f, inputs: exported(f, inputs, strict=True),
    "make_fx": lambda f, inputs: make_fx(f)(*inputs),
    "make_fx, symbolic": lambda f, inputs: make_fx(f, tracing_mode="symbolic")(*inputs),
    "make_fx, pre-dispatch": lambda f, inputs: make_fx(f, pre_dispatch=True)(*inputs),
    "vmap": lambda f, inputs: vmapped(f),
    "functionalize": lambda f, inputs: torch.func.functionalize(f),
}
HAS_JIT = hasattr(torch.jit, "trace")  # torch 2.16 has dropped it, and the ONNX export that used it
if HAS_JIT:
    RECORDERS["jit.trace"] = torch.jit.trace


def every_form(x, y):
    results = [
        pyascend.lt(x, y),
        pyascend.le(2, x),
        pyascend.gt(x.T, 2.5, dtype=torch.float16),
        pyascend.ge(x, True, dtype="int8"),
        pyascend.eq(x, 2**63 + 2),
        pyascend.ne(x, y, out=torch.empty_like(x)),
        pyascend.bitwise_or(x, y),
        pyascend.bitwise_and(x, 6, platform="Ascend910B"),
        pyascend.lt_(x.clone(), y),
        pyascend.bitwise_or_(x + 1, 8),
        pyascend.lt(x, 10**30),
        pyascend.bitwise_xor(3, x),
        pyascend.bitwise_not_(x + 1),
        pyascend.logical_xor(x, y),
        pyascend.logical_not(x, dtype=torch.int8),
        pyascend.where(x > 2, y, 0.5),
        pyascend.where(x > 2, 1, -1),
        pyascend.masked_fill(x, y > 2, y[0]),
        pyascend.masked_fill_(x * 1.0, x > y, -2),
        pyascend.any(x > 4, -1, keepdims=True),
        pyascend.all(x, 0, out=torch.empty_like(y, dtype=torch.uint8)),
        pyascend.count_nonzero(x),
        pyascend.isnan(x / y),
        pyascend.isclose(3, x, 0.3, equal_nan=True),
        pyascend.masked_scatter(x, y > 2, x.T),
        pyascend.masked_scatter_(x + 1, x > y, x),
        pyascend.masked_assign_(x + 1, x[:, 0] > 2, 9),
    ]
    return torch.cat([result.flatten() * 1.0 for result in results])


def example(seed):
    generator = torch.Generator().manual_seed(seed)
    x, y = (
        torch.randint(6, (3, 4), generator=generator),
        torch.randint(6, (4,), generator=generator),
    )
    return x.int(), y.short()


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_graph_gives_the_eager_answer_on_other_data(recorder):
    function = RECORDERS[recorder](every_form, example(0))
    assert not torch.equal(every_form(*example(0)), every_form(*example(1)))
    for seed in (1, 2):
        assert torch.equal(function(*example(seed)), every_form(*example(seed)))


@pytest.mark.heavy
def test_inductor():
    def function(x, y):
        return every_form(x, y), every_filter(x, y)

    # Otherwise inductor spends a third of the time on probing the C++ compiler.
    options = {"cpp.vec_isa_ok": False}
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        results = compiled(function, backend="inductor", options=options)(*example(1))
    torch.testing.assert_close(results, function(*example(1)))


@pytest.mark.parametrize("recorder", [name for name in RECORDERS if name != "vmap"])
def test_a_graph_writes_into_its_input(recorder):
    function = RECORDERS[recorder](lambda x, y: pyascend.lt_(x, y) + 1, example(0))
    x, y = example(1)
    wanted = (x < y).int()
    assert torch.equal(function(x, y), wanted + 1)
    assert torch.equal(x, wanted)


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # of opcheck's own clones
@pytest.mark.parametrize("name", SIGNATURES)
def test_opcheck(name):
    operator, overloads = SIGNATURES[name].operator, getattr(torch.ops.pyascend, name)
    x, y = example(0)
    if operator.dtype_rule is not DtypeRule.BITWISE:
        x = x.float().requires_grad_(not name.endswith("_"))
    mask = y > 2 if operator.mask_leads else y[:, None] > 2
    by_role = {
        Role.MASK: mask,
        Role.VALUE: y[0],
        Role.SOURCE: x[:, 0] if operator.mask_leads else x + 1,
    }
    others = iter([x.T, y[:, None]])
    inputs = tuple(by_role[role] if role in by_role else next(others) for role in operator.roles)
    if "default" in overloads.overloads():
        options = {"axis": [1]} if operator.shape_rule is ShapeRule.REDUCE else {}
        torch.library.opcheck(overloads.default, inputs, options)
        return
    with_scalar = overloads.ScalarOther if name == "where" else overloads.Scalar
    torch.library.opcheck(overloads.Tensor, inputs)
    if operator.mask_leads or Role.SOURCE not in operator.roles:  # else one value is too few
        torch.library.opcheck(with_scalar, (*inputs[:-1], 3), {"platform": "Ascend910B"})


@pytest.mark.parametrize("recorder", ["export", "make_fx", "vmap"])
def test_numpy_operands_keep_their_dtypes(recorder):
    bounds = np.array([1, 2, 3, 4], ">i2")

    def function(x, y):
        narrow = pyascend.bitwise_and(x, np.int8(6), platform="Ascend910B")
        assert narrow.dtype == torch.int32  # with a Python int it is int64
        return narrow + pyascend.lt(bounds, y) + pyascend.lt(x, [1.5])

    assert torch.equal(
        RECORDERS[recorder](function, example(0))(*example(1)), function(*example(1))
    )


@pytest.mark.parametrize("recorder", ["compile", "export, strict", "make_fx", "vmap"])
def test_lists_and_pairs_of_scalars(recorder):
    def function(x, y):
        return pyascend.lt([1, 2, 3, 4.5], x) + pyascend.gt(300, 2.5, out=y[0].clone())

    assert torch.equal(
        RECORDERS[recorder](function, example(0))(*example(1)), function(*example(1))
    )


def test_under_compile_a_numpy_scalar_gives_the_eager_answer():
    def function(x, scalar):
        filled = pyascend.masked_fill(x, pyascend.lt(x, scalar), np.float64(2))
        return pyascend.ge(x, np.sqrt(0.01)), filled, pyascend.lt(x.int(), np.float32(0.5))

    inputs = torch.tensor([0.1, 0], dtype=torch.float16), np.float64(0.1)
    assert function(*inputs)[0].tolist() == [True, False]
    torch.testing.assert_close(compiled(function)(*inputs), function(*inputs))


@pytest.mark.subprocess
def test_under_compile_a_numpy_scalar_needs_no_import():
    run_python("""
        import numpy as np, pytest, torch, pyascend, warnings
        warnings.simplefilter("ignore")  # of the graph break
        function = torch.compile(lambda x: pyascend.ge(x, np.sqrt(0.01)), backend="eager")
        x = torch.tensor([0.1, 0]).half()
        assert function(x).tolist() == [True, False]
        pyascend.set_platform("Ascend910B")
        assert pyascend.lt(x, torch.tensor(0.1).numpy()).all()  # outside, it is a 0-d array
        if hasattr(torch._C._dynamo.eval_frame, "get_eval_frame_callback"):
            with pytest.raises(pyascend.AclnnError, match="cannot tell a NumPy scalar"):
                function(x)
    """)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: pyascend.lt(x, np.sqrt(0.01), platform="Ascend910B"), "cannot tell a NumPy"),
        (lambda x: pyascend.masked_assign_(x, x > 0, np.float64(1e9)), "cannot tell a NumPy"),
        (lambda x: pyascend.where(np.ones(2, dtype=bool), 0.0, 1.0), "promotes them differently"),
    ],
)
def test_under_compile_numpy_operands_that_would_differ_as_tensors_are_refused(function, message):
    with pytest.raises(RuntimeError, match=message):
        compiled(function)(torch.tensor([0.1], dtype=torch.float16))


@pytest.mark.parametrize(
    ("recorder", "default"),
    [*((name, torch.float32) for name in RECORDERS), ("compile", torch.float64)],
)
def test_python_scalars_stay_weak(recorder, default):
    def function(x, y):
        return (
            pyascend.where(x > 2, 0.0, -torch.inf),
            pyascend.where(x > 2, True, 0.1),
            pyascend.where(x > 2, 2**63, y.bfloat16()),
            pyascend.bitwise_or(y.to(torch.uint16), True).int(),
            pyascend.lt(y.half() + 65000 * y.half(), 2**63 + 1).int(),
            pyascend.eq(y.half() * torch.inf, 2**70).int(),
        )

    def flat(x, y):
        results = function(x, y)
        assert [r.dtype for r in results[:3]] == [default, default, torch.bfloat16]
        return torch.cat([result.flatten().double() for result in results])

    torch.set_default_dtype(default)
    try:
        assert torch.equal(RECORDERS[recorder](flat, example(0))(*example(1)), flat(*example(1)))
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("recorder", RECORDERS)
def test_a_value_in_a_tensor_is_refused_when_the_graph_runs(recorder):
    x, y = example(0)
    function = RECORDERS[recorder](lambda x, y: pyascend.where(x > 2, y[0], x.char()), (x, y))
    assert function(x, y).dtype == torch.int8
    with pytest.raises((pyascend.AclnnError, RuntimeError), match=r"300.* int8"):
        function(x, torch.full_like(y, 300))


def test_compile_follows_the_platform_and_export_keeps_it():
    def function(x, y):
        return pyascend.bitwise_and(x, 6), pyascend.lt(x.to(torch.uint8), y[0] + 256)

    inputs, follower = example(0), compiled(function)
    with pyascend.use_platform("Ascend910B"):
        graph = exported(function, inputs)
    assert graph(*inputs)[0].dtype == torch.int64
    for platform in ("Host", "Ascend910B", "Ascend950", "Host"):
        with pyascend.use_platform(platform):
            torch.testing.assert_close(follower(*inputs), function(*inputs))


def test_symbolic_sizes_and_scalars():
    def function(x, n, f):
        low = pyascend.lt(x, x.shape[0] // 2)
        selected = pyascend.where(low, n, f), pyascend.masked_fill(x, low, n)
        return *selected, pyascend.bitwise_or(x, n), pyascend.count_nonzero(pyascend.ge(x, f), 0)

    follower = compiled(function, dynamic=True)
    for size in (4, 5, 9):
        arguments = torch.arange(size, dtype=torch.int32), size + 1, size / 3
        torch.testing.assert_close(follower(*arguments), function(*arguments))


@pytest.mark.parametrize("strict", [False, True])
def test_an_export_with_free_sizes_writes_into_strided_views(strict):
    def function(x, y):
        x = x.clone()
        pyascend.lt_(x[:, ::2], 3)
        pyascend.ne_(x.T, y[:, None])
        return x

    columns = torch.export.Dim("columns", min=4, max=1000)
    sizes = {"x": {1: columns}, "y": {0: columns}}
    graph = exported(function, example(0), dynamic_shapes=sizes, strict=strict)
    x, y = torch.arange(21).view(3, 7).int(), torch.ones(7, dtype=torch.int16)
    assert torch.equal(graph(x, y), function(x, y))


@pytest.mark.parametrize("platform", ["Host", "Ascend950"])
@pytest.mark.parametrize(
    "shapes", [((), (3,)), ((3,), ()), ((), ()), ((2, 1), (3,)), ((1,) * 8, ())]
)
@pytest.mark.parametrize("axes", [(0, 0), (-1, None), (None, 0)])
def test_vmap_equals_a_loop(platform, shapes, axes):
    def function(x, y):
        return pyascend.lt(x, y, platform=platform)

    xs = [torch.full(shapes[0], value, dtype=torch.uint8) for value in (7, 200)]
    ys = [torch.full(shapes[1], value) for value in (300, 301)]  # the 950 wraps a 0-d one
    xs, ys = (v if axis is not None else v[:1] * 2 for v, axis in zip((xs, ys), axes, strict=True))
    batches = [
        v[0] if n is None else torch.stack(v, n) for v, n in zip((xs, ys), axes, strict=True)
    ]
    wanted = torch.stack(list(map(function, xs, ys)))
    assert torch.equal(torch.vmap(function, axes)(*batches), wanted)


@pytest.mark.parametrize("name", ["any", "all", "count_nonzero"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((), None), ((3, 2), ()), ((3, 2), -2), ((2,) + (1,) * 7, (0, 3))]
)
@pytest.mark.parametrize("batch_size", [0, 5])
def test_vmap_reduces_the_axes_of_each_sample(name, shape, axis, batch_size):
    batch = torch.randint(2, (batch_size, *shape), generator=torch.Generator().manual_seed(0))
    axes = tuple(range(len(shape))) if axis is None else axis
    axes = tuple(n % len(shape) + 1 for n in np.atleast_1d(axes).astype(int))
    result = torch.vmap(lambda x: getattr(pyascend, name)(x, axis), -1)(batch.movedim(0, -1))
    assert np.array_equal(result.numpy(), getattr(np, name)(batch.numpy(), axes))


@pytest.mark.skipif(torch.__version__ < "2.13", reason="this torch may not export a vmap")
def test_a_saved_graph_of_vmap_takes_batched_values_of_any_number():
    def function(x, y):
        return torch.vmap(pyascend.masked_fill_)(x.T.char(), x.T > 2, y)

    columns, file = torch.export.Dim("columns", min=2), io.BytesIO()
    sizes = {"x": {1: columns}, "y": {0: columns}}
    torch.export.save(
        torch.export.export(
            Module(function), example(0), dynamic_shapes=sizes
        ).run_decompositions(),
        file,
    )
    file.seek(0)
    graph = torch.export.load(file).module()
    x, y = torch.arange(21).view(3, 7).int(), torch.arange(7).short()
    assert torch.equal(graph(x, y), function(x, y))
    with pytest.raises(pyascend.AclnnError, match=r"600.* int8"):
        graph(x, y * 100)


def test_gradients_pass_around_a_mask():
    def loss(x):
        return (x * pyascend.lt(x, 2) + pyascend.gt(x, 0, dtype=x.dtype)).sum()

    x = torch.arange(4.0)
    assert torch.func.grad(loss)(x).tolist() == torch.func.jacfwd(loss)(x).tolist() == [1, 1, 0, 0]
    compiled(loss)(x.requires_grad_()).backward()
    assert x.grad.tolist() == [1, 1, 0, 0]
    _, tangent = torch.func.jvp(lambda x: pyascend.lt_(x * 1, 2), (x.detach(),), (torch.ones(4),))
    assert not tangent.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: pyascend.bitwise_or_(x, 1), "bitwise_or_: a has dtype float32"),
        (lambda x: pyascend.lt(x, 1, out=x.new_empty(5)), "broadcast shape"),
        (lambda x: pyascend.lt(x, 1, out=np.empty(4)), "would lack this call"),
        (lambda x: pyascend.any(x, 1), "axis"),
        (lambda x: pyascend.masked_fill(x, x > 0, x), r"value has shape \(4,\)"),
        (lambda x: pyascend.lt_(x.clone().requires_grad_(), 1), "requires grad"),
    ],
)
def test_refusals_in_a_trace(call, message):
    with pytest.raises(pyascend.AclnnError, match=message):
        make_fx(call)(torch.arange(4.0))


if HAS_JIT:

    @pytest.mark.skipif(torch.__version__.startswith("2.9."), reason="its message lacks the name")
    def test_onnx_names_the_operator_that_it_lacks():
        with pytest.raises(RuntimeError, match="pyascend::lt"):
            torch.onnx.export(Module(pyascend.lt), example(0), io.BytesIO(), dynamo=False)


def test_under_a_mode_that_only_watches_every_call_still_works():
    x, out = torch.arange(4), np.empty(4, bool)
    with FlopCounterMode(display=False):
        seen = every_form(*example(0))
        assert pyascend.lt(x, 2, out=out).tolist() == [True, True, False, False]
        assert pyascend.lt(x, 10**30).all()
        with pytest.raises(pyascend.AclnnError, match="do not broadcast"):
            pyascend.lt(x, x[:3])
    assert torch.equal(seen, every_form(*example(0)))


def test_a_tensor_subclass_sees_the_operator():
    TwoTensor = pytest.importorskip("torch.testing._internal.two_tensor").TwoTensor
    result = pyascend.lt(TwoTensor(torch.tensor([1]), torch.tensor([3])), 2)
    assert (result.a.item(), result.b.item()) == (True, False)


@pytest.mark.filterwarnings("ignore::UserWarning")  # torch calls these a prototype
def test_a_masked_tensor_is_still_refused_with_a_way_out():
    x = torch.arange(3.0)
    with pytest.raises(pyascend.AclnnError, match="to_tensor"):
        pyascend.lt(torch.masked.masked_tensor(x, x > 0), 1)


# ---- Writes through a mask ----

WRITES = {
    "masked_fill_": lambda a, mask: pyascend.masked_fill_(a, mask, 7),
    "masked_assign_": lambda a, mask: pyascend.masked_assign_(a, mask, 7),
    "masked_scatter_": lambda a, mask: pyascend.masked_scatter_(a, mask, torch.full((9,), 7.0)),
}


def with_autograd(write):
    def function(a, mask):
        with torch.no_grad():
            return write(a.requires_grad_(), mask)

    return function


def in_batches(write):
    return lambda a, mask: torch.vmap(write)(a[None], mask[None])


WRITERS = {
    "autograd": lambda f, inputs: with_autograd(f),
    "vmap": lambda f, inputs: in_batches(f),
    "compile, eager": lambda f, inputs: compiled(f, backend="eager"),
    **{name: RECORDERS[name] for name in ("export", "make_fx", "jit.trace") if name in RECORDERS},
}


@contextlib.contextmanager
def page_left_alone():
    """Two pages of zeros, of which the second must not be written, even with what it holds."""
    with tempfile.TemporaryFile() as file:
        file.truncate(2 * mmap.PAGESIZE)
        memory = np.memmap(file, np.float32, "c")
        yield torch.from_numpy(memory)
        # A write would have made a private copy of the page, which would not show this.
        os.pwrite(file.fileno(), np.float32(5).tobytes(), memory.nbytes - 4)
        assert memory[-1] == 5


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("writer", WRITERS)
def test_only_the_chosen_elements_are_written(writer, write):
    with page_left_alone() as a:
        mask = torch.arange(len(a)) < 2
        WRITERS[writer](WRITES[write], (a.clone(), mask))(a, mask)
        assert a[:3].tolist() == [7, 7, 0]


def test_a_fill_with_batched_values_writes_only_the_chosen_elements():
    with page_left_alone() as a:
        rows = a.view(4, -1)
        mask = (torch.arange(rows.shape[1]) < 2) & (torch.arange(4) < 2)[:, None]
        torch.vmap(pyascend.masked_fill_)(rows, mask, torch.arange(5, 9))
        assert rows[:, 1].tolist() == [5, 6, 0, 0]


def test_a_fill_with_a_gradient_writes_only_the_chosen_elements():
    value = torch.tensor(7.0, requires_grad=True)
    with page_left_alone() as a:
        pyascend.masked_fill_(a, torch.arange(len(a)) < 2, value).sum().backward()
    assert value.grad == 2


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "autograd"])
def test_an_inference_tensor_is_not_written_outside_inference_mode(writer, write):
    mask = torch.tensor([True, False])
    function = WRITERS[writer](WRITES[write], (torch.zeros(2), mask))
    with torch.inference_mode():
        a = torch.zeros(2)
    with pytest.raises((pyascend.AclnnError, RuntimeError), match="a is an inference tensor"):
        function(a, mask)
    assert not a.any()
    with torch.inference_mode():
        function(a, mask)
    assert a.tolist() == [7, 0]


def test_vmap_does_not_write_a_batch_into_one_tensor():
    a = torch.zeros(2)
    with pytest.raises(pyascend.AclnnError, match="a, which is not batched"):
        torch.vmap(lambda mask: pyascend.masked_fill_(a, mask, 7))(torch.eye(2).bool())
    assert not a.any()


# ---- Sizes that depend on data ----


def every_filter(x, y):
    rows = x[:, 0] > 2
    chosen = pyascend.masked_index(x, rows)
    results = [
        chosen,
        pyascend.masked_select(x.T, y[:, None] > 2),
        pyascend.masked_assign_(x.clone(), rows, chosen + 1),
        pyascend.masked_index(chosen, pyascend.any(pyascend.gt(chosen, 4), 1)),
        pyascend.argwhere(x.T > 2),
        *pyascend.nonzero(x),
    ]
    return torch.cat([result.reshape(-1).long() for result in results])


@pytest.mark.parametrize("recorder", [name for name in RECORDERS if name != "vmap"])
def test_a_graph_filters_other_data(recorder):
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        function = RECORDERS[recorder](every_filter, example(0))
        for inputs in (example(1), example(2), [x * 0 for x in example(0)]):
            assert torch.equal(function(*inputs), every_filter(*inputs))


def test_compile_breaks_the_graph_at_a_size_that_it_may_not_capture():
    torch.compiler.reset()
    function = torch.compile(every_filter, backend="aot_eager")
    assert torch.equal(function(*example(1)), every_filter(*example(1)))


def test_a_traced_filter_refuses_a_mask_of_another_shape():
    with pytest.raises(pyascend.AclnnError, match=r"\(4,\).*\(3, 4\)|\(3, 4\).*\(4,\)"):
        make_fx(lambda x, y: pyascend.masked_index(x, y > 2), tracing_mode="symbolic")(*example(0))


FILTERS = [
    pyascend.nonzero,
    pyascend.argwhere,
    lambda x: pyascend.masked_index(x, x > 2),
    lambda x: pyascend.masked_select(x, x > 2),
]


@pytest.mark.parametrize("function", [*FILTERS, lambda x: pyascend.masked_assign_(x, x > 2, x[:1])])
def test_vmap_refuses_a_mask_for_each_sample(function):
    with pytest.raises(pyascend.AclnnError, match="vmap cannot batch"):
        torch.vmap(function)(example(0)[0])


@pytest.mark.parametrize("function", FILTERS)
def test_a_meta_tensor_cannot_be_filtered(function):
    with pytest.raises(RuntimeError, match="data-dependent"):
        function(torch.ones(3, device="meta"))
