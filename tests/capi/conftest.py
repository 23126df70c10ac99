import c_front_end
import pytest
from front_ends import FRONT_ENDS, FrontEnd


@pytest.fixture
def choose_platform(monkeypatch, device):
    def choose(name):
        monkeypatch.setenv("PYASCEND_PLATFORM", name)
        c_front_end.aclFinalize()
        return c_front_end.aclInit(None)

    assert choose("Host") == 0
    yield choose
    assert choose("Host") == 0
    assert c_front_end.aclFinalize() == 0


@pytest.fixture(params=FRONT_ENDS, ids=["Python", "C"])
def front(request, choose_platform):
    return FrontEnd(request.param)
