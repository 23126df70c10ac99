"""With pyascend.torch imported, the operators that carry values have torch's own derivatives."""

import numpy as np
import pytest

import pyascend

torch = pytest.importorskip("torch")
pytest.importorskip("pyascend.torch")
forward_ad = torch.autograd.forward_ad

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore:There is a performance drop"),  # of masked_scatter in vmap
    pytest.mark.filterwarnings("ignore:Casting complex values to real"),  # in torch's backward
]

MASK = torch.tensor([[True, False, True], [False, False, True]])
BYTES, ARRAY = MASK.byte() * 7, MASK.numpy()

# Each has our call and then torch's, on an f32 row x and an f64 column y.
CASES = {
    "broadcast and promoted": (
        lambda x, y: pyascend.where(MASK, x, y),
        lambda x, y: torch.where(MASK, x, y),
    ),
    "scalars": (
        lambda x, y: pyascend.where(BYTES, x, 2) * pyascend.where(ARRAY, 0.5, y),
        lambda x, y: torch.where(MASK, x, 2) * torch.where(MASK, 0.5, y),
    ),
    "beside integers": (
        lambda x, y: pyascend.where(True, x, BYTES) * pyascend.where([[False]], [1, 2, 3], y),
        lambda x, y: x.expand(2, 3) * y,
    ),
    "dtype": (
        lambda x, y: pyascend.where(MASK, x.half(), y.half(), dtype=torch.float64),
        lambda x, y: torch.where(MASK, x.half(), y.half()).double(),
    ),
    "complex dtype": (
        lambda x, y: (pyascend.where(MASK, x, y, dtype=torch.complex64) * (2 + 1j)).imag,
        lambda x, y: (torch.where(MASK, x, y).to(torch.complex64) * (2 + 1j)).imag,
    ),
    "out": (
        lambda x, y: pyascend.where(MASK, x, y, out=torch.zeros_like((x + y).detach()).float()),
        lambda x, y: torch.where(MASK, x, y).float(),
    ),
    "fill with a 0-d tensor": (
        lambda x, y: pyascend.masked_fill(x, MASK, y[1, 0]),
        lambda x, y: torch.where(MASK, y[1, 0].float(), x),
    ),
    "fill in place": (
        lambda x, y: pyascend.masked_fill_(x * y, MASK[0], -1),
        lambda x, y: (x * y).masked_fill_(MASK[0], -1),
    ),
    "fill a view in place": (
        lambda x, y: pyascend.masked_fill_((z := x * y)[1], MASK[0], x[1]) + z,
        lambda x, y: (z := x * y)[1].copy_(torch.where(MASK[0], x[1], z[1])) + z,
    ),
    "the operator": (
        lambda x, y: torch.ops.pyascend.where(MASK, x, y),
        lambda x, y: torch.where(MASK, x, y),
    ),
}


def assigned(a, mask, values):
    a[mask] = values
    return a


ROWS = torch.tensor([False, True])
FILTERS = {
    "index": (
        lambda x, y: pyascend.masked_index(x * y, BYTES) * pyascend.masked_index(x + y, ROWS),
        lambda x, y: (x * y)[MASK] * (x + y)[ROWS],
    ),
    "select, broadcast": (
        lambda x, y: pyascend.masked_select(x, MASK).outer(pyascend.masked_select(y, MASK[0])),
        lambda x, y: x.expand(2, 3)[MASK].outer(y.expand(2, 3)[:, MASK[0]].flatten()),
    ),
    "scatter with a surplus": (
        lambda x, y: pyascend.masked_scatter(x, BYTES, (x * y).T),
        lambda x, y: assigned(x.repeat(2, 1), MASK, (x * y).T.flatten()[:3].float()),
    ),
    "scatter into a view in place": (
        lambda x, y: pyascend.masked_scatter_((z := x * y)[1], MASK[0], y) + z,
        lambda x, y: (z := x * y)[1].masked_scatter_(MASK[0], y) + z,
    ),
    "assign values in place": (
        lambda x, y: pyascend.masked_assign_(x * y, BYTES, x[None]),
        lambda x, y: assigned(x * y, MASK, x.double()),
    ),
    "assign a row in place": (
        lambda x, y: pyascend.masked_assign_(x * y, ROWS | True, x),
        lambda x, y: assigned(x * y, ROWS | True, x.double()),
    ),
    "assign a column in place": (
        lambda x, y: pyascend.masked_assign_(x * y, ROWS | True, y),
        lambda x, y: assigned(x * y, ROWS | True, y),
    ),
    "assign one value in place": (
        lambda x, y: pyascend.masked_assign_(pyascend.masked_assign_(x * y, MASK, 2), ROWS, x[1]),
        lambda x, y: torch.where(ROWS[:, None], x[1], torch.where(MASK, 2, x * y)),
    ),
}
CASES |= FILTERS


def example():
    return torch.tensor([0.1, -2.0, 3.3]), torch.tensor([[0.7], [-1.9]], dtype=torch.float64)


def cubed(function):
    return lambda x, y: function(x, y).pow(3).sum()


def backward(function):
    inputs = [x.requires_grad_() for x in example()]
    return torch.autograd.grad(cubed(function)(*inputs), inputs)


def backward_twice(function):
    inputs = [x.requires_grad_() for x in example()]
    first = torch.autograd.grad(cubed(function)(*inputs), inputs, create_graph=True)
    return torch.autograd.grad(sum(x.sum() for x in first), inputs)


def forward(function):
    x, y = example()
    with forward_ad.dual_level(), torch.no_grad():
        return tuple(forward_ad.unpack_dual(function(forward_ad.make_dual(x, x + 1), y)))


def per_sample(function):
    batches = [torch.stack([x, x + 1]) for x in example()]
    return torch.vmap(torch.func.grad(cubed(function), (0, 1)))(*batches)


def through_vmap(function):
    return backward(lambda x, y: torch.vmap(function)(torch.stack([x, x + 1]), torch.stack([y, y])))


def second_derivatives(function):
    jacfwd, jacrev = torch.func.jacfwd, torch.func.jacrev
    orders = (jacfwd, jacrev), (jacrev, jacfwd), (jacrev, jacrev)
    return [outer(inner(cubed(function)))(*example()) for outer, inner in orders]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "derive", [backward, backward_twice, forward, per_sample, through_vmap, second_derivatives]
)
def test_a_derivative_is_torchs(case, derive):
    ours, torchs = CASES[case]
    torch.testing.assert_close(derive(ours), derive(torchs))


@pytest.mark.parametrize("case", [name for name in CASES if "in place" not in name])
def test_forward_mode_twice(case):
    """torch raises for its own writes in place here."""
    ours, torchs = (torch.func.jacfwd(torch.func.jacfwd(cubed(f))) for f in CASES[case])
    torch.testing.assert_close(ours(*example()), torchs(*example()))


def every_case(side):
    functions = [pair[side] for name, pair in CASES.items() if name != "scalars"]
    return lambda x, y: sum(function(x, y).pow(2).sum() for function in functions)


def test_a_compiled_function_has_the_gradients():
    torch.compiler.reset()
    compiled = torch.compile(every_case(0), fullgraph=True, backend="aot_eager")
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        torch.testing.assert_close(backward(compiled), backward(every_case(1)))


def test_a_compiled_function_has_the_tangents():
    def tangent(function):
        return lambda x, y: torch.func.jvp(function, (x, y), (x + 1, y + 2))[1]

    ours, torchs = map(tangent, CASES["broadcast and promoted"])
    torch.compiler.reset()
    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(*example()), torchs(*example()))


def test_an_exported_program_has_the_gradients():
    class Module(torch.nn.Module):
        def forward(self, x, y, mask):
            return pyascend.masked_fill_((z := x * y)[1], mask, x[1]) + z

    program = torch.export.export(Module(), (*example(), MASK[0])).module()
    wanted = backward(CASES["fill a view in place"][1])
    torch.testing.assert_close(backward(lambda x, y: program(x, y, MASK[0])), wanted)


def test_a_gradient_that_is_not_selected_is_zero_even_if_it_is_nan():
    x = torch.ones(3, requires_grad=True)
    pyascend.masked_fill(x, MASK[0], 0).backward(torch.tensor([torch.nan, 2, torch.inf]))
    assert x.grad.tolist() == [0, 2, 0]


def test_a_fill_value_gives_its_gradient_to_a_plain_tensor():
    a, value = torch.zeros(2, 3), torch.tensor(2.0, requires_grad=True)
    assert pyascend.masked_fill_(a, MASK, value) is a
    a.sum().backward()
    assert value.grad == MASK.sum()


def test_backward_notices_a_changed_mask():
    mask = MASK.clone()
    result = pyascend.where(mask, torch.ones(3, requires_grad=True), 0)
    pyascend.logical_not_(mask)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_a_leaf_is_filled_only_under_no_grad():
    leaf = torch.ones(2, 3, requires_grad=True)
    for target in (leaf, leaf[0], (leaf * 1).unbind()[0]):
        with pytest.raises(pyascend.AclnnError, match="autograd forbids the write to a"):
            pyascend.masked_fill_(target, MASK[0], 0)
        assert target.all()
    with torch.no_grad():
        pyascend.masked_fill_(leaf, MASK, 0)
    assert torch.equal(leaf == 0, MASK)


def test_a_call_that_cannot_carry_the_gradient_is_refused():
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(pyascend.AclnnError, match=r"a requires grad.*make out a tensor"):
        pyascend.where(MASK, x, 0, out=np.empty((2, 3)))
    with pytest.raises(pyascend.AclnnError, match="out requires grad"):
        pyascend.where(MASK[0], x, 0, out=x * 1)
    with pytest.raises(pyascend.AclnnError, match="grad"):
        pyascend.where(MASK, [x, x], 0)


def test_a_list_does_not_lose_its_items_tangents():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(3), torch.ones(3))
        for other in (0, dual):
            with pytest.raises(pyascend.AclnnError, match="a requires grad"):
                pyascend.where(MASK, [dual, dual], other)


def test_a_result_has_one_layout_with_and_without_a_gradient():
    x = torch.ones(3, 2, requires_grad=True).T
    results = [pyascend.masked_fill(a, MASK[0], 0) for a in (x, x.detach())]
    assert [result.stride() for result in results] == [x.stride()] * 2


def test_a_lazy_array_does_not_take_a_value_that_requires_grad():
    lazy = pytest.importorskip("dask.array").from_array(ARRAY)
    with pytest.raises(pyascend.AclnnError, match="a requires grad"):
        pyascend.where(lazy, torch.ones(3, requires_grad=True), 0)


def test_a_source_has_a_gradient_in_its_own_shape():
    source = torch.ones(2, 2, requires_grad=True)
    result = pyascend.masked_scatter(torch.zeros(3), torch.tensor([False, True, True]), source)
    result.backward(torch.tensor([1.0, 2.0, 3.0]))
    assert source.grad.tolist() == [[2, 3], [0, 0]]


def test_a_refused_write_leaves_the_gradient_as_it_was():
    x = torch.ones(3, requires_grad=True)
    a = x * 2
    with pytest.raises(pyascend.AclnnError, match="source"):
        pyascend.masked_scatter_(a, MASK[0], torch.ones(1))
    a.sum().backward()
    assert x.grad.tolist() == [2, 2, 2]


@pytest.mark.parametrize("name", ["masked_fill", "masked_fill_", "masked_assign_"])
def test_batched_values_have_their_gradients_at_any_depth(name):
    values = torch.arange(6.0, dtype=torch.float64).view(2, 3).requires_grad_()
    function = torch.vmap(torch.vmap(lambda a, value: getattr(pyascend, name)(a, MASK[0], value)))
    result = function(torch.zeros(2, 3, 3), values)
    assert torch.equal(result, values.float()[..., None] * MASK[0])
    result.pow(2).sum().backward()
    assert torch.equal(values.grad, 4 * values)
