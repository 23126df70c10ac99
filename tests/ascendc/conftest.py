import pytest

from pyascend import ascendc


@pytest.fixture(autouse=True)
def normal_mask_state():
    yield
    ascendc.SetMaskNorm()
    ascendc.ResetMask()
