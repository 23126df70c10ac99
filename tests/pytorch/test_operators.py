"""With pyascend.torch imported, every way that torch records a call gives the eager answer."""

import io

import numpy as np
import pytest

import pyascend
from pyascend._rules.operators import OPERATORS, Role

torch = pytest.importorskip("torch")
pytest.importorskip("pyascend.torch")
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
    assert torch.equal(
        compiled(every_form, backend="inductor")(*example(1)), every_form(*example(1))
    )


@pytest.mark.parametrize("recorder", [name for name in RECORDERS if name != "vmap"])
def test_a_graph_writes_into_its_input(recorder):
    function = RECORDERS[recorder](lambda x, y: pyascend.lt_(x, y) + 1, example(0))
    x, y = example(1)
    wanted = (x < y).int()
    assert torch.equal(function(x, y), wanted + 1)
    assert torch.equal(x, wanted)


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # of opcheck's own clones
@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_opcheck(operator):
    overloads, (x, y) = getattr(torch.ops.pyascend, operator.name), example(0)
    x = x.T if operator.is_bitwise else x.T.float().requires_grad_()
    by_role = {Role.MASK: y[:, None] > 2, Role.VALUE: y[0]}
    others = iter([x, y[:, None]])
    inputs = tuple(by_role[role] if role in by_role else next(others) for role in operator.roles)
    if len(inputs) == 1:
        torch.library.opcheck(overloads.default, inputs, {"axis": [1]} if operator.reduces else {})
        return
    with_scalar = overloads.ScalarOther if operator.name == "where" else overloads.Scalar
    torch.library.opcheck(overloads.Tensor, inputs)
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


def test_compile_does_not_take_a_numpy_scalar_for_a_tensor():
    x = torch.tensor([0.1], dtype=torch.float16)
    for function in (lambda x, s: pyascend.lt(x, s), lambda x, s: pyascend.lt(x, np.float64(0.1))):
        with pytest.raises(RuntimeError, match="cannot tell a NumPy scalar"):
            compiled(function)(x, np.float64(0.1))
    assert compiled(lambda x: pyascend.lt(x, np.float32(1)))(x.float()).item()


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
