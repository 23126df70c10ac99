"""A call's answer or refusal does not depend on the route by which it reaches the core."""

import contextlib
import itertools
import random
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import pyascend
from pyascend._rules.attributes import AttributeType
from pyascend._rules.operators import BY_NAME, OPERATORS, DtypeRule, Role, ShapeRule
from reference import generate, model
from reference.samples import edge_values, run_python, values

torch = pytest.importorskip("torch")
audit = pytest.importorskip("pyascend.torch").audit
batching = pytest.importorskip("pyascend.torch._operators.batching")
FakeTensorMode = pytest.importorskip("torch._subclasses").FakeTensorMode
ShapeEnv = pytest.importorskip("torch.fx.experimental.symbolic_shapes").ShapeEnv

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore:.* (wraps|overflows) to :RuntimeWarning"),
    pytest.mark.filterwarnings("ignore:.*get_attr"),  # torch 2.6, when it exports a constant
]


class Call(NamedTuple):
    name: str
    inputs: tuple
    out: object = None
    options: dict = {}  # noqa: RUF012

    @property
    def operator(self):
        return BY_NAME[self.name.removesuffix("_")]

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
        result = getattr(pyascend, self.name)(*inputs, **options)
        return torch.stack(result) if isinstance(result, tuple) else result


# ---- The routes ----


def eager(call):
    return call.on(*call.tensors())


def audited(call):
    with audit():
        return eager(call)


def vmapped(call):
    return torch.vmap(call.on)(*(tensor[None] for tensor in call.tensors()))[0]


def with_gradient(call):
    """What is written must be no leaf, so a copy takes its place."""
    tensors = call.tensors()
    tracked = [x.detach().requires_grad_(x.is_floating_point()) for x in tensors]
    if call.is_pure():
        return call.on(*tracked).detach()
    return tensors[0].copy_(call.on(tracked[0].clone(), *tracked[1:]).detach())


def functionalized(call):
    return torch.func.functionalize(call.on)(*call.tensors())


def copies(call):
    """To make a graph from, since that may run the call."""
    return tuple(
        x.new_empty(0).set_(x.untyped_storage().clone(), x.storage_offset(), x.shape, x.stride())
        for x in call.tensors()
    )


def traced(call):
    return torch.jit.trace(call.on, copies(call), check_trace=False)(*call.tensors())


def exported(call):
    class Module(torch.nn.Module):
        def forward(self, *tensors):
            return call.on(*tensors)

    return torch.export.export(Module(), copies(call), strict=False).module()(*call.tensors())


def compiled(call, dynamic=False):
    torch.compiler.reset()
    # At a strided out=, torch.compile breaks the graph, as it does for torch's own functions.
    is_whole = call.out is None or call.out.is_contiguous()
    function = torch.compile(call.on, fullgraph=is_whole, backend="aot_eager", dynamic=dynamic)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        return function(*call.tensors())


def by_operator(call):
    """For a call that `fits_a_schema`. torch chooses the overload."""
    result = getattr(torch.ops.pyascend, call.name)(*call.inputs, **call.options)
    return torch.stack(result) if isinstance(result, list) else result


def fits_a_schema(call):
    def is_number(x):
        return type(x) is float or (type(x) is int and -(2**63) <= x < 2**63)

    places = [place for place, x in enumerate(call.inputs) if not isinstance(x, torch.Tensor)]
    a, b = call.operator.typed_inputs
    may_be_scalars = {b} - {a} if call.operator.dtype_rule is DtypeRule.FIRST else {a, b}
    is_plain = all(place in may_be_scalars and is_number(call.inputs[place]) for place in places)
    return is_plain and call.out is None and hasattr(torch.ops.pyascend, call.name)


def has_dynamic_shape(call):
    """Of its result or of its values, so that vmap cannot batch its mask."""
    if call.operator.shape_rule is ShapeRule.EXPAND:
        return call.operator.mask_leads and np.ndim(call.inputs[-1]) > 0
    return call.operator.shape_rule is ShapeRule.COMPACT


def quick_routes(call):
    yield from (eager, audited, functionalized)
    if not has_dynamic_shape(call):
        yield vmapped
    if fits_a_schema(call):
        yield by_operator
    is_dense_target = call.name.endswith("_") and call.inputs[0].is_contiguous()
    if call.operator.carries_values and (call.is_pure() or is_dense_target):
        yield with_gradient


def graph_routes(call):
    yield exported
    if hasattr(torch.jit, "trace"):
        yield traced
    # torch.compile makes tensors of NumPy's operands, as docs/torch_operators.md says.
    if not any(isinstance(x, np.generic | np.ndarray) for x in call.inputs):
        yield compiled
        yield partial(compiled, dynamic=True)


GRAPH_PERIOD = 251  # making a graph takes as long as hundreds of other calls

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


def is_refusal(error):
    """torch.compile and TorchScript wrap what is raised inside them."""
    return "AclnnError" in repr(error) or "ACLNN_ERR" in str(error)


def outcome(route, call, setting=contextlib.nullcontext):
    """The result or the refusal, and what is in the tensors' memory afterwards."""
    try:
        with setting():
            result = route(call)
        dense = result.clone(memory_format=torch.contiguous_format)
        answer = result.dtype, result.shape, result.device, bytes_of(dense)
    except (pyascend.AclnnError, RuntimeError) as error:
        if not is_refusal(error):
            raise
        answer = "refused"
    return answer, [bytes_of(tensor) for tensor in call.tensors()]


def foreseen(call):
    """The dtype and shape that fake tensors give, and meta ones if they can. None is any size."""
    is_compact = call.operator.shape_rule is ShapeRule.COMPACT
    with FakeTensorMode(shape_env=ShapeEnv() if is_compact else None, static_shapes=True) as mode:
        results = [call.on(*map(mode.from_tensor, call.tensors()))]
    if not is_compact:
        results.append(call.on(*(torch.empty_like(x, device="meta") for x in call.tensors())))
    return [(x.dtype, [n if type(n) is int else None for n in x.shape]) for x in results]


def check_every_route(make_call, with_graphs, setting=contextlib.nullcontext):
    """Returns whether the call is refused."""
    call = make_call()
    wanted = outcome(eager, call)
    for route in (*quick_routes(call), *(graph_routes(call) if with_graphs else ())):
        assert outcome(route, make_call(), setting) == wanted, (route, setting, make_call())
    if wanted[0] == "refused":
        return True
    dtype, shape = wanted[0][:2]
    for foreseen_dtype, sizes in foreseen(make_call()):
        known = [
            actual if size is None else size for size, actual in zip(sizes, shape, strict=True)
        ]
        assert (foreseen_dtype, known) == (dtype, list(shape)), make_call()
    return False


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
    is_bitwise = operator.dtype_rule is DtypeRule.BITWISE
    usual = rng.choice(["bool", *model.INTEGERS] if is_bitwise else model.INPUTS)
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


def random_attributes(rng, operator):
    choices = {AttributeType.TOLERANCE: [0, 1e-3, 0.5, 2], AttributeType.FLAG: [False, True]}
    return {each.name: rng.choice(choices[each.type]) for each in operator.attributes}


def fit_to_filter(rng, operator, inputs, dtypes, full):
    """Shapes that chance would seldom give a filter's inputs."""
    if operator.mask_leads:
        rank = rng.randint(0, len(full))
        inputs[0] = random_tensor(rng, full, dtypes[0])
        inputs[1] = random_tensor(rng, full[:rank], dtypes[1])
        chosen = (
            int(inputs[1].view(torch.uint8).count_nonzero()) if dtypes[1] == "bool" else 1,
            *full[rank:],
        )
        if operator.shape_rule is ShapeRule.EXPAND:
            inputs[2] = random_input(rng, chosen, dtypes[2], Role.SOURCE)
    elif operator.shape_rule is ShapeRule.EXPAND:
        inputs[2] = random_tensor(rng, (2, int(np.prod(full))), dtypes[2])


def random_call(seed):
    rng = random.Random(seed)
    operator = OPERATORS[seed % len(OPERATORS)]
    dtypes, out_dtype = random_dtypes(rng, operator)
    full = tuple(rng.choice([0, 1, 2, 2, 3, 3, 4, 4]) for _ in range(rng.randrange(4)))
    inputs = [random_input(rng, full, *pair) for pair in zip(dtypes, operator.roles, strict=True)]
    if rng.random() < 0.8:
        fit_to_filter(rng, operator, inputs, dtypes, full)
    if operator.shape_rule is ShapeRule.REDUCE:
        options, out_shape = random_reduction(rng, full)
    else:
        options, out_shape = random_attributes(rng, operator), full
    if "platform" in operator.keywords:
        options["platform"] = rng.choice(["Host", rng.choice(list(model.FAMILY))])
    forms = [form for form in ("dtype", "out") if form in operator.keywords]
    form = rng.choice(
        [*["new"] * 2 * operator.has_new_result, *forms, *["in place"] * operator.has_in_place]
    )
    if form != "out" or full:  # otherwise `out` may be the only tensor
        places = [
            i for i, role in enumerate(operator.roles) if role not in (Role.VALUE, Role.SOURCE)
        ]
        anchor = 0 if form == "in place" or operator.mask_leads else rng.choice(places)
        inputs[anchor] = random_tensor(rng, full, dtypes[anchor])
    if form == "dtype":
        options["dtype"] = getattr(torch, model.DTYPE[out_dtype].name)
    out = random_tensor(rng, out_shape, out_dtype) if form == "out" else None
    return Call(operator.name + "_" * (form == "in place"), tuple(inputs), out, options)


def test_every_route_gives_the_eager_outcome(cases):
    refusals = sum(
        check_every_route(
            partial(random_call, seed), seed % GRAPH_PERIOD == 0, SETTINGS[seed % 7 % 3]
        )
        for seed in range(cases // 3)
    )
    assert cases / 30 < refusals < cases / 6


# ---- Every pair of dtypes, and every kind of scalar ----

OPERANDS = [
    *itertools.product(["tensor", "0-d", "NumPy"], model.INPUTS),
    *itertools.product(["Python"], ["bool", "i64", "u64", "f64"]),
]
PAIRS = list(itertools.product(OPERANDS, OPERANDS))
PROMOTING = [
    name
    for operator in OPERATORS
    for name in operator.function_names
    if len(set(operator.typed_inputs)) == 2
]


def operand_of(rng, kind, name):
    if kind in ("tensor", "0-d"):
        return random_tensor(rng, (4,) if kind == "tensor" else (), name)
    scalar = values(name, 1, rng.randrange(30000))[0]
    return scalar if kind == "NumPy" else scalar.item() | 2**63 if name == "u64" else scalar.item()


def call_on_pair(seed):
    """Each round through the pairs gives each of them another function and other values."""
    rng = random.Random(seed)
    pair = [operand_of(rng, *operand) for operand in PAIRS[seed * 7 % len(PAIRS)]]
    is_tensor = [isinstance(x, torch.Tensor) for x in pair]
    names = [name for name in PROMOTING if is_tensor[0] or not name.endswith("_")]
    masked = [name for name in names if Role.MASK in Call(name, ()).operator.roles]
    name = rng.choice(rng.choice([names, masked, ["where"]]) if any(is_tensor) else masked)
    operator = Call(name, ()).operator
    options = {"platform": rng.choice(["Host", "Host", rng.choice(list(model.FAMILY))])}
    if "dtype" in operator.keywords and not name.endswith("_") and rng.random() < 0.2:
        options["dtype"] = getattr(torch, model.DTYPE[rng.choice(model.OUTPUTS)].name)
    if Role.MASK in operator.roles:
        shape = np.shape(pair[0]) if name.endswith("_") else (4,)
        pair.insert(operator.roles.index(Role.MASK), random_tensor(rng, shape, "bool"))
    return Call(name, tuple(pair), None, options)


def test_every_route_promotes_every_pair_as_an_eager_call_does(cases):
    """With the default number of cases, that is one round."""
    seeds = range(cases * len(PAIRS) // 1500)
    refusals = sum(
        check_every_route(partial(call_on_pair, n), n % GRAPH_PERIOD == 0) for n in seeds
    )
    assert len(seeds) / 10 < refusals < len(seeds) * 0.6


# ---- vmap ----


def with_samples(call, seed):
    """Each tensor becomes a batch of three along any axis, or stays as it is for all to share."""
    rng, batches, axes = random.Random(seed), [], []
    for place, tensor in enumerate(call.tensors()):
        is_written = tensor is call.out or (place == 0 and call.name.endswith("_"))
        is_mask = tensor is call.inputs[min(1, len(call.inputs) - 1)]
        if is_written or (rng.random() < 0.7 and not (is_mask and has_dynamic_shape(call))):
            name = model.NAME[np.dtype(str(tensor.dtype).removeprefix("torch."))]
            axes.append(rng.randint(0, tensor.ndim))
            others = random_tensor(rng, (2, *tensor.shape), name)
            batches.append(torch.stack([tensor, *others], axes[-1]))
        else:
            axes.append(None)
            batches.append(tensor)
    return batches, tuple(axes)


def looped(call, batches, axes):
    pairs = list(zip(batches, axes, strict=True))
    samples = [[x if axis is None else x.select(axis, i) for x, axis in pairs] for i in range(3)]
    for sample in samples:  # so that a refusal comes before any write
        call.on(*(x.clone() for x in sample))
    return torch.stack([call.on(*sample) for sample in samples])


@pytest.mark.parametrize("make_call", [random_call, call_on_pair])
def test_vmap_gives_what_a_loop_would_without_one(make_call, cases, monkeypatch):
    loops = []
    loop = batching._sample_by_sample
    monkeypatch.setattr(batching, "_sample_by_sample", lambda *x: loops.append(x[0]) or loop(*x))
    for seed in range(cases // 4):
        call, outcomes = make_call(seed), []
        for run in (looped, lambda call, batches, axes: torch.vmap(call.on, axes)(*batches)):
            batches, axes = with_samples(call, seed)
            if any(axis is not None for axis in axes):
                route = lambda _: run(call, batches, axes)  # noqa: B023, E731
                outcomes.append(outcome(route, Call(call.name, tuple(batches))))
        assert outcomes[:1] == outcomes[1:], (seed, call, batches, axes)
    assert {signature.operator.name for signature in loops} <= {"masked_scatter"}


def edge_tensor(name):
    data = edge_values(name)
    return torch.from_numpy(data.view(np.uint8).copy()).view(getattr(torch, data.dtype.name))


@pytest.mark.parametrize("name", model.INPUTS)
def test_vmap_treats_each_edge_value_as_an_eager_call_does(name):
    x = edge_tensor(name)
    mask = torch.arange(len(x)) < 2
    functions = [
        lambda value: pyascend.lt(x, value),
        lambda value: pyascend.le(value, x),
        lambda value: pyascend.ne(x, value),
        lambda value: pyascend.bitwise_xor(x, value),
        lambda value: pyascend.where(mask, value, x),
        lambda value: pyascend.masked_fill(x, mask, value),
    ]
    for function, batch in itertools.product(functions, map(edge_tensor, model.INPUTS)):
        answers = {}
        for place, value in enumerate(batch):
            with contextlib.suppress(pyascend.AclnnError):
                answers[place] = function(value)
        if len(answers) < len(batch):
            with pytest.raises(pyascend.AclnnError):
                torch.vmap(function)(batch)
        if answers:
            result = torch.vmap(function)(torch.stack([batch[place] for place in answers]))
            wanted = torch.stack(list(answers.values()))
            assert torch.equal(result.view(torch.uint8), wanted.view(torch.uint8)), batch.dtype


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


@pytest.mark.parametrize("route", [eager, audited, vmapped, functionalized, exported, compiled])
@pytest.mark.parametrize("source", [[300], range(300, 301)])
def test_the_ints_of_a_list_must_fit_their_target(route, source):
    a, mask = torch.zeros(2, dtype=torch.uint8), torch.tensor([True, False])
    with pytest.raises(EXCEPTIONS, match="source holds 300, which does not fit uint8"):
        route(Call("masked_scatter_", (a, mask, source)))
    assert not a.any()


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
