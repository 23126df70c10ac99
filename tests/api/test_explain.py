import numpy as np
import pytest

import pyascend


def test_explain_shows_why_a_cast_surprises():
    explanation = pyascend.explain("lt", np.zeros((4, 5, 300), "i8"), np.zeros(300, "f2"))
    assert explanation.shape == (4, 5, 300)
    assert (explanation.compute_dtype, explanation.workspace_size) == (np.float16, 0)
    text = str(explanation)
    assert "int64 (4, 5, 300) -> float16, which rounds integers beyond 2048" in text
    for part in ("(20, 300)", "less, vector-vector", pyascend.get_isa(), "threads"):
        assert part in text


def test_explain_computes_and_allocates_nothing():
    out = np.full(3, 7)
    pyascend.explain("lt_", out, 9)
    assert out.tolist() == [7, 7, 7]
    with pytest.raises(pyascend.AclnnError, match="neither out nor dtype"):
        pyascend.explain("lt_", out, 9, out=out)
    column = np.broadcast_to(0.0, (2**27, 1))
    assert pyascend.explain("lt", column, column.T).shape == (2**27, 2**27)


def test_explain_follows_the_thread_limit():
    large = np.zeros(1 << 20)
    assert pyascend.explain("lt", large, large).threads == 3
    assert pyascend.explain("lt", large[:8], 1).threads == 1
    pyascend.set_num_threads(1)
    assert pyascend.explain("lt", large, large).threads == 1


def test_routes_stay_with_their_operands_when_the_kernel_swaps_them():
    for op in ("lt", "gt"):
        routes = pyascend.explain(op, np.zeros(200, "i4"), np.zeros(400)[::2]).routes
        assert routes == (("cast",), ("step",), ())


def test_explain_lists_the_operators():
    with pytest.raises(ValueError, match="unknown operator 'less'; use one of lt, lt_, le"):
        pyascend.explain("less", 1, 2)


@pytest.mark.parametrize(
    ("a", "b", "shape"),
    [
        ((), (), ()),
        ((2, 1), [3], (2, 3)),
        ((-2,), (2, 3), (-2,)),
        ((-1, -1, -1, -1), (-1, 1, 5, 0), (-1, -1, 5, 0)),
        ((-1,), (), (-1,)),
        ((0,), (1,), (0,)),
    ],
)
def test_infer_shape(a, b, shape):
    assert pyascend.infer_shape(a, b) == pyascend.infer_shape(b, a) == shape


@pytest.mark.parametrize(
    ("a", "status"),
    [((2,), 161002), ((-2, 3), 161002), ((1.5,), 161002), (3, 161002), (None, 161001)],
)
def test_infer_shape_refuses(a, status):
    with pytest.raises(pyascend.AclnnError, match="shape_a") as refusal:
        pyascend.infer_shape(a, (3,))
    assert refusal.value.status == status
