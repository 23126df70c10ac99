"""TensorFlow. Run by .ci/frameworks: pytest collects this file only when it is named."""

import numpy as np
import pytest
import tensorflow as tf
from entry_points import assert_unwritable, raises

import pyascend
from pyascend import aclnn
from reference import model
from reference.samples import assert_same, values


@pytest.mark.parametrize("name", model.INPUTS)
@pytest.mark.parametrize("make", [tf.constant, tf.Variable])
def test_every_dtype_is_read(name, make):
    a = model.cast(values(name, (5, 40)), name)
    assert_same(pyascend.gt(make(a), a[0]), model.apply("gt", a, a[0]))


def test_both_phases_read_a_tensor():
    out = np.zeros(2, bool)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(tf.constant([1.0, 5.0]), 3, out)[2]
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [True, False])


def test_a_constant_is_not_written():
    assert_unwritable(tf.constant(5.0), "immutable")
    assert float(tf.constant(5.0)) == 5


def test_a_variable_is_not_written():
    variable = tf.Variable([5.0, 1.0])
    for value in (variable, tf.identity(variable), variable.read_value(), variable[:]):
        assert_unwritable(value, "immutable")
    assert variable.numpy().tolist() == [5, 1]


def test_a_tensor_with_no_dense_data_is_refused():
    for value in (tf.sparse.from_dense([1.0, 0.0]), tf.ragged.constant([[1], [2, 3]])):
        raises("dtype object", pyascend.lt, value, 3)

    @tf.function(autograph=False)
    def traced(x):
        raises("cannot be read", pyascend.lt, x, 3)

    traced(tf.constant(1.0))


def test_a_mask_is_used():
    x, mask = tf.constant([0.0, 1.0, 5.0], tf.bfloat16), tf.constant([True, False, True])
    assert pyascend.where(mask, x, 2).tolist() == [0, 2, 5]
    assert pyascend.masked_fill(tf.Variable([1, 2, 3]), mask, tf.constant(7)).tolist() == [7, 2, 7]
    assert pyascend.logical_and(x, mask).tolist() == [False, False, True]
    assert (pyascend.any(mask), pyascend.all(mask), pyascend.count_nonzero(x)) == (True, False, 2)
    raises("immutable", pyascend.masked_fill_, x, mask, 2)
