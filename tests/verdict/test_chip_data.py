"""The build refuses an operator that takes a platform, but lacks a chip's data."""

import pytest

from pyascend._rules import entry_points
from pyascend._rules.operators import BY_NAME

pytestmark = pytest.mark.native  # this is all Python


@pytest.mark.parametrize(
    ("changes", "lack"),
    [
        ({"name": "signbit"}, "signbit .* a row of KERNELS in pyascend/_rules/units.py"),
        ({"cann_name": "Signbit"}, "'Signbit' for Ascend950 in pyascend/_rules/entry_points.py"),
        ({"cann_name": "LogicalOr"}, "a list of dtypes for each input of LogicalOr"),
    ],
)
def test_a_row_that_lacks_chip_data_is_named(monkeypatch, changes, lack):
    entry_points.check_rows()
    monkeypatch.setattr(entry_points, "ON_CHIPS", [BY_NAME["logical_not"]._replace(**changes)])
    with pytest.raises(ValueError, match=lack):
        entry_points.check_rows()
