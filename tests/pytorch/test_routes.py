"""A call's answer or refusal does not depend on the route by which it reaches the core."""

import contextlib
import random
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import pyascend
from pyascend._rules.operators import OPERATORS, Role
from reference import generate, model
from reference.samples import run_python, values

torch = pytest.importorskip("torch")
audit = pytest.importorskip("pyascend.torch").audit

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore:.* wraps to :RuntimeWarning"),
]


class Call(NamedTuple):
    name: str
    inputs: tuple
    out: object = None
    options: dict = {}  # noqa: RUF012

    def tensors(self):
        return [x for x in (*self.inputs, self.out) if isinstance(x, torch.Tensor)]

    def is_pure(self):
        return self.out is None and not self.name.endswith("_")

    def on(self, *tensors):
        """Makes the call, with these in place of its tensors."""
        given = iter(tensors)
        *inputs, out = [
            next(given) if isinstance(x, torch.Tensor) else x for x in (*self.inputs, self.out)
        ]
        options = self.options if out is None else {**self.options, "out": out}
        return getattr(pyascend, self.name)(*inputs, **options)


# ---- The routes ----


def eager(call):
    return call.on(*call.tensors())


def audited(call):
    with audit():
        return eager(call)


def vmapped(call):
    return torch.vmap(call.on)(*(tensor[None] for tensor in call.tensors()))[0]


def vmapped_in_pairs(call):
    """Only the last tensor is a batch, along its last axis, and the other sample is zeros."""
    *shared, last = call.tensors()
    batch = torch.stack([torch.zeros_like(last), last], -1)
    return torch.vmap(partial(call.on, *shared), -1)(batch)[1]


def compiled(call, dynamic=False):
    torch.compiler.reset()
    # At a strided out=, torch.compile breaks the graph, as it does for torch's own functions.
    is_whole = call.out is None or call.out.is_contiguous()
    function = torch.compile(call.on, fullgraph=is_whole, backend="aot_eager", dynamic=dynamic)
    return function(*call.tensors())


def by_operator(call):
    """For a call that `fits_a_schema`. torch chooses the overload."""
    return getattr(torch.ops.pyascend, call.name)(*call.inputs, **call.options)


def fits_a_schema(call):
    def is_number(x):
        return type(x) is float or (type(x) is int and -(2**63) <= x < 2**63)

    tensor_count = 2 if call.name == "masked_fill" else 1
    has_tensors = all(isinstance(x, torch.Tensor) for x in call.inputs[:tensor_count])
    is_plain = all(isinstance(x, torch.Tensor) or is_number(x) for x in call.inputs)
    return call.is_pure() and has_tensors and is_plain


def routes_for(call, with_compiler):
    yield from (audited, vmapped, vmapped_in_pairs) if call.is_pure() else (audited, vmapped)
    if fits_a_schema(call):
        yield by_operator
    # torch.compile makes tensors of NumPy's operands, as docs/torch_operators.md says.
    if with_compiler and not any(isinstance(x, np.generic | np.ndarray) for x in call.inputs):
        yield compiled
        yield partial(compiled, dynamic=True)


# ---- What a route does ----


@contextlib.contextmanager
def flushing_denormals():
    assert torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


SETTINGS = [contextlib.nullcontext, flushing_denormals, partial(torch.device, "meta")]


def bytes_of(tensor):
    return bytes(torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).tolist())


def outcome(route, call, setting=contextlib.nullcontext):
    """The result or the refusal, and what is in the tensors' memory afterwards."""
    try:
        with setting():
            result = route(call)
        dense = result.clone(memory_format=torch.contiguous_format)
        answer = result.dtype, result.shape, result.device, bytes_of(dense)
    except pyascend.AclnnError:
        answer = "refused"
    except RuntimeError as error:  # torch.compile wraps what is raised while it traces
        if "AclnnError" not in repr(error) and "ACLNN_ERR" not in str(error):
            raise
        answer = "refused"
    return answer, [bytes_of(tensor) for tensor in call.tensors()]


# ---- Random calls ----


def random_tensor(rng, shape, name):
    """Any strides that torch allows, so its elements may overlap."""
    strides = list(torch.empty(shape).stride())
    if rng.random() < 0.4:
        strides = [rng.choice([stride, stride, 2 * stride, rng.randrange(7)]) for stride in strides]
    offset = rng.choice([0, 0, 3])
    length = offset + 1 + sum(n * stride for n, stride in zip(shape, strides, strict=True))
    data = model.cast(values(name, length, rng.randrange(30000)), name)
    memory = torch.from_numpy(data.view(np.uint8)).clone().view(getattr(torch, data.dtype.name))
    return memory.as_strided(shape, strides, offset)


def random_input(rng, full, name, role):
    kinds = ["tensor"] * 8 + ["0-d", "scalar", "scalar", "array", "list", "misfit"]
    kind = rng.choice(["0-d", "scalar"] if role is Role.VALUE and rng.random() < 0.9 else kinds)
    shape = generate.broadcastable(rng, full)
    if kind == "scalar" and rng.random() < 0.1:
        return rng.choice([2**64, -(2**63) - 1, 2**100 + 2**76 + 1, -(10**400)])
    if kind == "scalar":
        return generate.scalar(rng, rng.choice([name, name, "i64", "f64"]))
    if kind in ("array", "list"):
        array = model.cast(values(name, shape or 1, rng.randrange(30000)), name)
        return array if kind == "array" else array.tolist()
    return random_tensor(rng, {"0-d": (), "misfit": (*shape, 5)}.get(kind, shape), name)


def random_dtypes(rng, operator):
    """Of the inputs and of `out`. Most are such that Host takes the call."""
    usual = rng.choice(["bool", *model.INTEGERS] if operator.is_bitwise else model.INPUTS)
    inputs = ["bool" if role is Role.MASK else usual for role in operator.roles]
    out = "bool" if operator.result is not None else usual
    inputs = [name if rng.random() < 0.8 else rng.choice([*model.INPUTS, "u8"]) for name in inputs]
    return inputs, out if rng.random() < 0.7 else rng.choice([*model.OUTPUTS, "u8"])


def random_reduction(rng, full):
    """Its options and the shape of its result. A few name an axis that is not there."""
    axes = rng.sample(range(len(full)), rng.randint(0, len(full)))
    keepdims = rng.random() < 0.5
    named = tuple(axis - rng.choice([0, len(full)]) for axis in axes)
    axis = rng.choice([named] * 5 + [None, None, named[0] if len(named) == 1 else 3])
    reduced = range(len(full)) if axis is None else axes
    shape = [1 if i in reduced else n for i, n in enumerate(full) if keepdims or i not in reduced]
    return {"axis": axis, "keepdims": keepdims}, (*shape, 1) if rng.random() < 0.1 else shape


def random_call(seed):
    rng = random.Random(seed)
    operator = OPERATORS[seed % len(OPERATORS)]
    dtypes, out_dtype = random_dtypes(rng, operator)
    full = tuple(rng.choice([0, 1, 2, 2, 3, 3, 4, 4]) for _ in range(rng.randrange(4)))
    inputs = [random_input(rng, full, *pair) for pair in zip(dtypes, operator.roles, strict=True)]
    options, out_shape = random_reduction(rng, full) if operator.reduces else ({}, full)
    if "platform" in operator.keywords:
        options["platform"] = rng.choice(["Host", rng.choice(list(model.FAMILY))])
    forms = [form for form in ("dtype", "out") if form in operator.keywords]
    form = rng.choice(["new", "new", *forms, *["in place"] * operator.has_in_place])
    if form != "out" or full:  # otherwise `out` may be the only tensor
        places = [i for i, role in enumerate(operator.roles) if role is not Role.VALUE]
        anchor = 0 if form == "in place" else rng.choice(places)
        inputs[anchor] = random_tensor(rng, full, dtypes[anchor])
    if form == "dtype":
        options["dtype"] = getattr(torch, model.DTYPE[out_dtype].name)
    out = random_tensor(rng, out_shape, out_dtype) if form == "out" else None
    return Call(operator.name + "_" * (form == "in place"), tuple(inputs), out, options)


def test_every_route_gives_the_eager_outcome(cases):
    refusals = 0
    for seed in range(cases):
        wanted = outcome(eager, random_call(seed))
        refusals += wanted[0] == "refused"
        setting = SETTINGS[seed % len(SETTINGS)]
        for route in (eager, *routes_for(random_call(seed), with_compiler=seed % 40 == 0)):
            call = random_call(seed)
            assert outcome(route, call, setting) == wanted, (seed, route, setting, call)
    assert cases / 10 < refusals < cases / 2


# ---- Calls that chance would seldom make ----

every_route = pytest.mark.parametrize("route", [eager, audited, vmapped, by_operator, compiled])
function_routes = pytest.mark.parametrize("route", [eager, audited, vmapped, compiled])
EXCEPTIONS = (pyascend.AclnnError, torch._dynamo.exc.TorchDynamoException)


@pytest.mark.parametrize(
    "route", [eager, audited, vmapped, compiled, partial(compiled, dynamic=True)]
)
def test_ints_beyond_64_bits_compare_by_value(route):
    integers, floats = torch.tensor([2**63 - 1, -(2**63)]), torch.tensor([2.0**100, 2.0**101])
    assert route(Call("gt", (2**64, integers))).tolist() == [True, True]
    assert route(Call("eq", (floats, 2**100 + 1))).tolist() == [True, False]
    with pytest.raises(EXCEPTIONS, match="b is an int of 65 bits"):
        route(Call("lt", (integers, 2**64), options={"platform": "Ascend910B"}))


@pytest.mark.parametrize("route", [eager, audited, vmapped])
def test_a_scalar_that_needs_no_cast_keeps_its_bits(route):
    signalling_nan = np.uint32(0xFF800001).view(np.float32)
    call = Call("where", (torch.tensor([True]), signalling_nan, torch.zeros(1)))
    assert route(call).view(torch.uint32).tolist() == [0xFF800001]


@function_routes
def test_a_list_stays_with_the_tensor_whatever_the_default_device(route):
    call = Call("lt", (torch.arange(8.0), [3.0]))
    with torch.device("meta"):
        assert route(call).tolist() == [True] * 3 + [False] * 5


@function_routes
@pytest.mark.parametrize("on_meta", range(3))
def test_mixed_devices_are_refused(route, on_meta):
    *inputs, out = (torch.ones(2, device="meta" if i == on_meta else "cpu") for i in range(3))
    with pytest.raises(EXCEPTIONS, match=f"{['a', 'b', 'out'][on_meta]} is on device meta"):
        route(Call("lt", tuple(inputs), out))


@pytest.mark.parametrize("shapes", [((2,), (2,)), ((), (2,)), ((2,), ()), ((), ())])
@pytest.mark.parametrize("devices", [("cpu", "meta"), ("meta", "cpu"), ("meta", "meta")])
def test_an_operator_mixes_devices_as_torch_does(shapes, devices):
    def device_of(function):
        try:
            return function(
                *(torch.ones(n, device=d) for n, d in zip(shapes, devices, strict=True))
            )
        except RuntimeError:
            return None

    assert repr(device_of(torch.ops.pyascend.lt)) == repr(device_of(torch.lt))


@function_routes
@pytest.mark.parametrize(
    ("make_out", "cause"),
    [
        (lambda x: x.unfold(0, 3, 1)[:2], "overlaps itself"),
        (lambda x: x[:3].expand(2, 3), "overlaps itself"),
        (lambda x: x.view(3, 2), "must have the broadcast shape"),
        (lambda x: x.view(2, 3).requires_grad_(), "requires grad"),
        (lambda x: torch._neg_view(x.view(2, 3)), "lazily negated"),
    ],
)
def test_an_unfit_out_is_refused_and_not_written(route, make_out, cause):
    memory = torch.full((6,), 7.0)
    with pytest.raises(EXCEPTIONS, match=f"out .*{cause}"):
        route(Call("lt", (torch.ones(2, 3), 2), make_out(memory)))
    assert memory.tolist() == [7] * 6


def test_a_compiled_function_notices_when_out_comes_to_overlap():
    torch.compiler.reset()
    write = torch.compile(lambda x: pyascend.lt_(x, 3), backend="aot_eager", dynamic=True)
    write(torch.arange(40.0).unfold(0, 4, 6))
    memory = torch.arange(22.0)
    with pytest.raises(EXCEPTIONS, match="a overlaps itself"):
        write(memory.unfold(0, 4, 3))
    assert memory.tolist() == list(range(22))


def test_under_vmap_the_samples_of_out_may_interleave_but_not_overlap():
    memory, write = torch.arange(8.0), torch.vmap(lambda row: pyascend.lt_(row, 3))
    with pytest.raises(pyascend.AclnnError, match="a overlaps itself"):
        write(memory.unfold(0, 3, 1))
    assert memory.tolist() == list(range(8))
    write(memory.as_strided((2, 3), (3, 2)))
    assert memory.tolist() == [1, 1, 1, 0, 0, 0, 6, 0]


@pytest.mark.parametrize("route", [eager, audited, by_operator])
@pytest.mark.parametrize("start", [0, 2])
@pytest.mark.parametrize(("size", "cause"), [(0, "no memory"), (8, "outside its storage")])
def test_a_tensor_whose_storage_has_shrunk_is_refused(route, start, size, cause):
    shrunk = torch.ones(8)[start:]
    shrunk.untyped_storage().resize_(size)
    with pytest.raises(pyascend.AclnnError, match=f"lt: b .*{cause}"):
        route(Call("lt", (torch.ones(1), shrunk)))


@pytest.mark.parametrize("size", [0, 8])
def test_under_vmap_an_out_whose_storage_has_shrunk_is_refused(size):
    shrunk = torch.ones(2, 4)
    shrunk.untyped_storage().resize_(size)
    with pytest.raises(pyascend.AclnnError, match=r"out .*(no memory|outside its storage)"):
        torch.vmap(lambda x, out: pyascend.lt(x, 1, out=out))(torch.ones(2, 4), shrunk)


@pytest.mark.parametrize("route", [eager, audited, vmapped])
@pytest.mark.parametrize("name", model.FLOATS)
def test_a_subnormal_scalar_survives_flush_to_zero(route, name):
    tiny = np.arange(2, dtype=f"u{model.DTYPE[name].itemsize}").view(model.DTYPE[name])
    x = torch.from_numpy(tiny.view(np.uint8)).view(getattr(torch, tiny.dtype.name))
    with flushing_denormals():
        assert route(Call("eq", (x, tiny[1]))).tolist() == [False, True]


@every_route
@pytest.mark.parametrize("name", ["int4", "uint1", "uint7"])
def test_dtypes_narrower_than_a_byte_are_refused(route, name):
    narrow = torch.zeros(4, dtype=torch.uint8).view(getattr(torch, name))
    with pytest.raises(EXCEPTIONS, match=f"a has dtype .*{name}"):
        route(Call("lt", (narrow, 1)))


if hasattr(torch.Tensor, "has_names"):  # newer versions of torch have no named tensors

    @pytest.mark.filterwarnings("ignore:Named tensors")
    @pytest.mark.parametrize("route", [eager, audited])  # torch keeps them from the others
    def test_named_axes_must_agree(route):
        x = torch.arange(4).view(2, 2).refine_names("row", "column")
        assert route(Call("eq", (x, x))).all()
        assert route(Call("eq", (x, x.rename(None)))).all()
        with pytest.raises(pyascend.AclnnError, match="named axes"):
            route(Call("eq", (x, x.t())))


@pytest.mark.subprocess
def test_a_mock_in_place_of_torch_is_not_taken_for_it():
    run_python("""
        import sys, unittest.mock
        for name in ("torch", "torch.fx", "jax", "pandas", "tensorflow"):
            sys.modules[name] = unittest.mock.MagicMock()
        import pyascend
        assert pyascend.lt([0, 2], 1).tolist() == [True, False]
    """)
