import gc
import os

import hypothesis
import pytest

import pyascend
from pyascend import acl, ascendc
from pyascend._bindings import settings

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("PYASCEND_TEST_EXAMPLES", 100)),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


ON_REQUEST = {  # markers of the tests that run only with the option of the same name
    "heavy": "needs gigabytes or many seconds",
    "downloads": "downloads a model",
}


def pytest_configure(config):
    for marker, meaning in ON_REQUEST.items():
        config.addinivalue_line("markers", f"{marker}: {meaning}; run with --{marker}")
    config.addinivalue_line("markers", "subprocess: starts another Python")
    config.addinivalue_line("markers", "native: meaningless under a sanitizer or an emulator")


def pytest_addoption(parser):
    for marker in ON_REQUEST:
        parser.addoption(f"--{marker}", action="store_true", help=f"add the tests marked {marker}")
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--cases", type=int, default=1500, help="seeded cases per property and ISA")


def pytest_collection_modifyitems(config, items):
    for marker in ON_REQUEST:
        if not config.getoption(f"--{marker}"):
            config.hook.pytest_deselected(items=[x for x in items if x.get_closest_marker(marker)])
            items[:] = [x for x in items if not x.get_closest_marker(marker)]


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through all of torch, JAX and the rest


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\n--no-skips: failing, because tests were skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def default_settings():
    """Three threads on any machine, so that work is always shared, and unevenly."""
    pyascend.set_num_threads(3)
    pyascend.set_platform("Host")
    acl.aclGetRecentErrMsg()
    ascendc.SetMaskNorm()  # any instruction that is given a mask leaves it in the register
    ascendc.ResetMask()


@pytest.fixture(params=settings.isa_names(supported_only=True))
def isa(request):
    before = pyascend.get_isa()
    settings.limit_isa(request.param.encode())
    yield request.param
    settings.limit_isa(before.encode())


@pytest.fixture
def device():
    assert acl.aclrtSetDevice(0) == 0
    yield
    assert acl.aclrtResetDevice(0) == 0


@pytest.fixture
def cases(request):
    return request.config.getoption("--cases")


@pytest.fixture
def stream(device):
    _, stream = acl.aclrtCreateStream()
    yield stream
    assert acl.aclrtDestroyStream(stream) == 0
