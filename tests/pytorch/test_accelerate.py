"""accelerate() beside the rest of torch: its life, threads and processes, and what sits on top."""

import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import nullcontext

import pytest

import pyascend

torch = pytest.importorskip("torch", minversion="2.9")

from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from pyascend._accelerate.overloads import overloads  # noqa: E402
from pyascend.torch import accelerate, audit, emulate  # noqa: E402

LT = "aten::lt.Scalar"


def ran(run):
    return {name.removeprefix("aten::") for name, (count, _) in run.calls.items() if count}


def program(x):
    """Each kind of operator, and each kind of composite."""
    y = torch.where(torch.isclose(x, x.round(), atol=0.1) & x.isfinite(), 0.0, x)
    y = y.masked_fill((y < -1) | y.isinf(), 2.0)
    return y * (y != 0).any(-1, keepdim=True)


def filtering_program(x):
    y, mask = program(x), x > 0
    y[y > 1] = 0
    y[mask] = x[mask] * 2
    return y.masked_scatter(~mask, x.masked_select(~mask) * 3)[torch.where(x < 0.5)]


@pytest.fixture
def x():
    return torch.randn(40, 50, generator=torch.Generator().manual_seed(0))


def both_ways(function):
    """Asserts that the results are equal, and returns the overloads that we ran."""
    wanted = function()
    with accelerate() as run:
        found = function()
    if isinstance(wanted, torch.Tensor):
        torch.testing.assert_close(found, wanted, rtol=0, atol=0, check_stride=True)
    else:
        assert found == wanted
    return ran(run)


# ---- Its life ----


def dispatcher_state():
    dumps = (torch._C._dispatch_dump, torch._C._dispatch_dump_table)
    return [dump(overload.name) for overload in overloads() for dump in dumps]


def test_undoing_it_restores_the_dispatcher(x):
    before = dispatcher_state()
    run = accelerate()
    assert dispatcher_state() != before
    run.undo()
    run.undo()
    assert dispatcher_state() == before
    x.lt(0)
    assert run.calls == {}


def test_it_nests_and_ends_in_any_order(x):
    with accelerate() as outer:
        x.lt(0)
        with accelerate() as inner:
            x.lt(0), x.int().lt(0.5)
        last = accelerate()
    x.lt(0)
    last.undo()
    assert (outer.calls, inner.calls, last.calls) == ({LT: (2, 1)}, {LT: (1, 1)}, {LT: (1, 0)})


def test_it_prints_no_warning(capfd):
    torch.set_warn_always(True)
    try:
        accelerate().undo()
    finally:
        torch.set_warn_always(False)
    assert capfd.readouterr() == ("", "")


def test_a_kernel_of_the_programs_own_stays(x):
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):
        library.impl("lt.Scalar", lambda a, b: a.gt(b), "CPU")
    try:
        assert both_ways(lambda: x < 0) == {"gt.Scalar"}
    finally:
        del library


def test_an_old_torch_is_refused(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    with pytest.raises(RuntimeError, match=r"needs torch 2\.9 or later"):
        accelerate()


# ---- torch's own answers ----


def test_the_platform_is_ignored():
    pixels = torch.tensor([7, 200], dtype=torch.uint8)
    ids = torch.tensor([2**24 + 1], dtype=torch.int32)
    with pyascend.use_platform("Ascend310P"), accelerate() as run:
        assert (pixels < 300).tolist() == [True, False]
        assert (ids == 2**24).tolist() == [False]
    assert run.calls == {LT: (0, 1), "aten::eq.Scalar": (1, 0)}


def test_denormals_are_flushed_if_torch_is_told_to():
    tiny = torch.full((100,), 1e-42)
    if not torch.set_flush_denormal(True):
        pytest.skip("this CPU has no such mode")
    try:
        assert both_ways(lambda: tiny > 0) == set()
    finally:
        torch.set_flush_denormal(False)


def test_a_lazy_clone_is_copied_before_it_is_written(x):
    original, clone = x.clone(), x._lazy_clone()
    with accelerate() as run:
        clone.masked_fill_(clone > 0, 0)
    assert "masked_fill_.Scalar" in ran(run)
    assert torch.equal(x, original)
    assert torch.equal(clone, original.clamp(max=0))


def test_unusual_tensors(x):
    class Subclass(torch.Tensor):
        pass

    both_ways(lambda: program(x.as_subclass(Subclass)))
    both_ways(lambda: program(x._neg_view()))
    both_ways(lambda: x.to_sparse().isinf().to_dense())
    both_ways(lambda: torch._efficientzerotensor(5) < 1)
    both_ways(lambda: x.to("meta").isfinite().shape)
    both_ways(lambda: torch.ones([1] * 20).nonzero())


# ---- What sits on top ----


def test_gradients(x):
    def gradients():
        leaf = x.clone().requires_grad_()
        (first,) = torch.autograd.grad(
            filtering_program(leaf).pow(3).sum(), leaf, create_graph=True
        )
        return torch.stack([first, *torch.autograd.grad(first.sum(), leaf)])

    assert both_ways(gradients) >= {"where.self", "index.Tensor", "index_put_", "masked_scatter"}


def test_numbers_that_torch_wraps_in_a_backward_pass(x):
    def gradient():
        leaf = x.abs().requires_grad_()
        return torch.autograd.grad((2**leaf + torch.xlogy(2, leaf) + leaf % 3).sum(), leaf)[0]

    both_ways(gradient)


def test_a_write_to_a_saved_tensor_is_noticed(x):
    with accelerate() as run:
        y = x.requires_grad_().exp()
        y.masked_fill_(x > 0, 0)
        with pytest.raises(RuntimeError, match="is at version 1; expected version 0"):
            y.sum().backward()
    assert "masked_fill_.Scalar" in ran(run)


def test_inference_mode(x):
    assert both_ways(torch.inference_mode()(lambda: filtering_program(x))) >= {"isclose", "nonzero"}
    with torch.inference_mode():
        made = x.clone()
    with accelerate(), pytest.raises(RuntimeError, match="Inplace update to inference tensor"):
        made.masked_fill_(x > 0, 0)


@pytest.mark.filterwarnings("ignore:.*(performance drop|torch.jit)")
def test_transforms(x):
    assert "where.self" in both_ways(lambda: torch.vmap(program)(x))
    assert "where.self" in both_ways(lambda: torch.func.jvp(program, (x,), (x,))[1])
    assert "where.self" in both_ways(lambda: torch.func.functionalize(program)(x))
    if hasattr(torch.jit, "trace"):
        assert "where.self" in both_ways(lambda: torch.jit.trace(program, x)(x + 1))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_compiled_and_exported_graphs(x):
    class Model(torch.nn.Module):
        def forward(self, x):
            return program(x)

    def compiled():
        torch.compiler.reset()
        return torch.compile(program, backend="aot_eager", fullgraph=True)(x)

    assert "where.self" in both_ways(compiled)
    both_ways(lambda: str(torch.export.export(Model(), (x,)).graph))


@pytest.mark.parametrize("grad_mode", [nullcontext, torch.inference_mode])
def test_a_dispatch_mode_sees_the_same_calls(x, grad_mode):
    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            self.seen.append(function)
            return function(*args, **(kwargs or {}))

    def seen():
        with grad_mode(), Log() as log:
            log.seen = []
            filtering_program(x)
        return log.seen

    assert "where.self" in both_ways(seen)


def test_the_profiler_sees_the_programs_own_calls(x):
    def seen():
        with torch.autograd.profiler.profile() as profile:
            filtering_program(x)
        return [event.name for event in profile.function_events if event.cpu_parent is None]

    assert "isclose" in both_ways(seen)


def test_an_audit_and_emulate(x):
    def findings():
        with audit("Ascend910B") as report:
            filtering_program(x.double()), x.byte() < 300
        assert report.findings
        return [str(finding) for finding in report.findings], report.unchecked

    def emulated():
        with emulate("Ascend910B"):
            return program(x) + (x.abs().byte() < 300)

    assert both_ways(findings)
    assert both_ways(emulated)


def test_the_version_of_a_result_under_an_audit(x):
    def version():
        with audit("Ascend910B"):
            return torch.isclose(x, x)._version

    assert "isclose" in both_ways(version)


def test_it_can_outlast_an_audit_that_it_began_in(x):
    wanted, before = program(x), dispatcher_state()
    with audit("Ascend910B"):
        run = accelerate()
        assert torch.equal(program(x), wanted)
    with run:
        assert torch.equal(program(x), wanted)
    assert dispatcher_state() == before


# ---- Threads and processes ----


def test_threads_call_while_it_comes_and_goes(x):
    wanted, stop, answers = filtering_program(x), threading.Event(), []

    def work():
        while not stop.is_set():
            answers.append(torch.equal(filtering_program(x), wanted))

    workers = [threading.Thread(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    try:
        for _ in range(20):
            with accelerate() as run:
                while "nonzero" not in ran(run) and all(map(threading.Thread.is_alive, workers)):
                    time.sleep(0.001)
    finally:
        stop.set()
        for worker in workers:
            worker.join()
    assert "nonzero" in ran(run)
    assert all(answers)


@pytest.mark.filterwarnings("ignore:.*(fork|DataLoader will create)")
def test_workers_after_a_fork():
    big = torch.arange(2**20)

    def collate(limits):
        with accelerate() as inner:
            return int(big[big < limits[0]].numel()), sorted(ran(inner))

    with accelerate():
        collate([5])  # the parent's threads have started
        loader = torch.utils.data.DataLoader(
            [10, 20], num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=60
        )
        assert [list(batch) for batch in loader] == [
            [count, ["index.Tensor", "lt.Scalar"]] for count in (10, 20)
        ]


SCRIPT = """
import atexit, multiprocessing, sys
atexit.register(lambda: print("at exit", (torch.arange(3) < 2).tolist()))
import torch

def is_accelerated():
    return "pyascend" in torch._C._dispatch_dump("aten::lt.Scalar")

def child():
    print("child", is_accelerated())

if __name__ == "__main__":
    print(sys.argv[1:], is_accelerated(), flush=True)
    if "spawn" in sys.argv:
        process = multiprocessing.get_context("spawn").Process(target=child)
        process.start()
        process.join()
    sys.exit(7)
"""


def run_command(folder, *arguments):
    command = [sys.executable, "-m", "pyascend", "run", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.subprocess
def test_the_command_runs_a_script_and_its_children(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    done = run_command(tmp_path, "train.py", "spawn", "--", "-m")
    assert (done.returncode, done.stderr) == (7, "")
    lines = [line for line in done.stdout.splitlines() if not line.startswith("at exit")]
    assert lines == ["['spawn', '--', '-m'] True", "child True"]
    assert done.stdout.endswith("at exit [True, True, False]\n")


@pytest.mark.subprocess
def test_the_command_runs_a_module_and_loads_no_torch_of_its_own(tmp_path):
    code = "import os, sys; print('torch' in sys.modules, flush=True); os.kill(os.getpid(), 15)"
    (tmp_path / "tool.py").write_text(code)
    done = run_command(tmp_path, "-m", "tool")
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, "False\n")
    assert "no script named 'absent.py'" in run_command(tmp_path, "absent.py").stderr
