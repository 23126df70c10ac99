"""An audit checks what a program runs, or names it in `unchecked`."""

import multiprocessing
import os
import platform
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
FlopCounterMode = pytest.importorskip("torch.utils.flop_counter").FlopCounterMode
flex_attention = pytest.importorskip("torch.nn.attention.flex_attention").flex_attention

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings(
        "ignore::DeprecationWarning", "ignore:.*(CUDA is not|flex_attention called|device_type of)"
    ),
]

A2 = "Ascend910B"
FORK = multiprocessing.get_context("fork")
HALF = torch.ones(2, dtype=torch.float16)


def fall(x):
    return x > 0.1


FALL = ("aicpu", __file__, fall.__code__.co_firstlineno + 1)


def jagged(row):
    return torch.nested.nested_tensor([row], layout=torch.jagged)


def places(report):
    return [(finding.kind, finding.file, finding.line) for finding in report.findings]


def unchecked(function, **options):
    with checks.audit(A2, **options) as report:
        HALF.gt(0)
        function()
    return report.unchecked


def test_a_run_that_checks_nothing_says_so_first():
    with checks.audit(A2) as report:
        HALF + 1
    assert report.unchecked == [str(report).splitlines()[0]]
    assert report.unchecked[0].startswith("Nothing was checked")


@pytest.mark.parametrize("options", [{}, {"fullgraph": True}, {"backend": "aot_eager"}])
def test_a_compiled_function_is_checked_at_its_own_line(options):
    torch.compile(fall)  # in an older torch, the first use of Inductor starts a child process
    with checks.audit(A2) as report:
        torch.compile(fall, **options)(HALF)
    assert (places(report), report.unchecked) == ([FALL], [])


def test_so_is_one_that_was_compiled_before_whatever_the_stance():
    function = torch.compile(fall, backend=lambda graph, inputs: lambda x: [x])
    assert function(HALF) is HALF
    with checks.audit(A2) as report, torch.compiler.set_stance("default"):
        function(HALF)
    assert places(report) == [FALL]


@torch.library.custom_op("audit_test::decorated", mutates_args=())
def decorated(x: torch.Tensor) -> torch.Tensor:
    return x * fall(x)


decorated.register_fake(torch.empty_like)
decorated.register_autograd(lambda context, gradient: 3 * gradient)
LIBRARY = torch.library.Library("audit_test", "FRAGMENT")
LIBRARY.define("plain.named(Tensor x) -> Tensor")
LIBRARY.impl("plain.named", lambda x: x * fall(x), "CPU")


@pytest.mark.parametrize("context", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("operator", [decorated, torch.ops.audit_test.plain])
def test_the_python_body_of_an_operator_is_checked(operator, context):
    with context(), checks.audit(A2) as outer, checks.audit(A2) as inner:
        assert operator(HALF).tolist() == [1, 1]
    assert places(inner) == places(outer) == [FALL]
    assert (inner.calls, inner.unchecked) == (1, [])


def test_such_an_operator_keeps_its_gradient_and_is_emulated():
    x = HALF.clone().requires_grad_()
    with checks.audit(A2):
        decorated(x).sum().backward()
    assert x.grad.tolist() == [3, 3]
    with checks.emulate(A2):
        assert decorated(HALF.new_tensor([0.1, 1])).tolist() == [0, 1]


def test_a_subclass_is_checked_by_the_plain_calls_that_it_makes():
    with checks.audit(A2) as report:
        assert jagged(torch.ones(2, dtype=torch.float64)).isfinite().values().all()
    assert ("aicpu", "isfinite") in [(finding.kind, finding.op) for finding in report.findings]
    assert report.unchecked == []


def test_a_body_under_another_mode_is_named():
    with FlopCounterMode(display=False):
        assert "the body of audit_test::decorated" in unchecked(lambda: decorated(HALF))[0]


class ComputesForItself(torch.Tensor):
    @classmethod
    def __torch_dispatch__(cls, overload, types, args=(), kwargs=None):
        return super().__torch_dispatch__(overload, types, args, kwargs or {})


def in_autocast(*arguments, **options):
    with torch.autocast(*arguments, **options):
        pass


def in_a_fork():
    (child := FORK.Process(target=int)).start()
    child.join()


def in_a_shell_script(tmp_path):
    (tmp_path / "run.sh").write_text(f"{sys.executable} -S -c ''")
    subprocess.run(["sh", tmp_path / "run.sh"], check=True)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda _: torch.ones(2, dtype=torch.complex64) == 1, "eq with complex operands"),
        (lambda _: torch.ones(2) == 1j, "eq with complex operands"),
        (lambda _: HALF.to_sparse().isnan(), "isnan with sparse"),
        (lambda _: HALF.to(torch.float8_e4m3fn), "cast with float8_e4m3fn operands"),
        (lambda _: torch.ones(2, dtype=torch.uint8, device="meta") < 300, "the answers of lt"),
        (lambda _: (rows := jagged(HALF)).isclose(rows), "isclose of a tensor subclass"),
        (lambda _: fall(torch.Tensor._make_subclass(ComputesForItself, HALF)), "gt of a tensor"),
        (lambda _: decorated(HALF.to("meta")), "the body of audit_test::decorated"),
        (lambda _: flex_attention(*[torch.ones(1, 1, 4, 16)] * 3), "inside of flex_attention"),
        (lambda _: in_autocast("cuda"), "autocast for 'cuda'"),
        (lambda _: in_autocast("mps", torch.float16), "autocast for 'mps'"),
        (lambda _: in_a_fork(), "a child process"),
        (lambda _: subprocess.run([sys.executable, "-S", "-c", ""]), "a child process"),
        (lambda _: os.system(f"{sys.executable} -S -c ''"), "a child process"),
        (lambda _: subprocess.run(["true", "run", "train.py"]), "a child process"),
        (in_a_shell_script, "a child process"),
    ],
)
def test_what_cannot_be_checked_is_named_unless_it_is_ignored(function, words, tmp_path):
    (sentence,) = unchecked(lambda: function(tmp_path))
    assert sentence.startswith(f"Not checked, at {__file__}:")
    assert words in sentence
    (sentence,) = unchecked(lambda: function(tmp_path), ignore=__file__)
    assert sentence.startswith("Nothing was checked")


def test_an_autocast_that_is_older_than_the_block_is_named():
    function = torch.autocast("cuda")(int)
    assert "autocast for 'cuda'" in unchecked(function)[0]


def test_so_is_one_around_the_block_unless_it_acts_on_the_cpu():
    with torch.autocast("cuda"):
        (sentence,) = unchecked(int)
    assert sentence.startswith(f"Not checked, at {__file__}:")
    assert "an autocast around the audit" in sentence
    with torch.autocast("cpu"):
        assert unchecked(int) == []


def test_process_pools_that_are_older_than_the_block_are_named():
    with FORK.Pool(1) as pool, ProcessPoolExecutor(1, FORK) as executor:
        for run in (pool.map, executor.map):
            list(run(abs, [1]))
            assert "a child process" in unchecked(lambda run=run: list(run(abs, [1])))[0]


@pytest.mark.parametrize(
    "function",
    [
        lambda: in_autocast("cpu", torch.float16),
        lambda: in_autocast("cuda", None, False),
        lambda: torch.ones(2, device="meta") < 0.5,
        lambda: subprocess.run(["uname"], capture_output=True),
        platform.architecture,  # which names Python only to ask `file` about it
        lambda: list(torch.utils.data.DataLoader([0], num_workers=1, multiprocessing_context=FORK)),
    ],
)
def test_what_hides_nothing_is_not_named(function):
    assert unchecked(function) == []
