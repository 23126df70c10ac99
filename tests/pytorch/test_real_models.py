"""Audits and emulates text generation with models from the Hugging Face Hub."""

import re
from collections import Counter
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.native,
    pytest.mark.filterwarnings("default"),  # those of transformers and its downloads are not ours
]

MODELS = {
    "distilbert/distilgpt2": ("CausalLM", {"do_sample": True, "top_k": 50, "top_p": 0.9}),
    "google-t5/t5-small": ("Seq2SeqLM", {"num_beams": 3}),
}
AUDITED = re.findall(
    r"\w+",
    """lt le gt ge eq ne bitwise_or bitwise_and bitwise_xor bitwise_not logical_and logical_or
    logical_xor logical_not where masked_fill any all cast isin isinf isnan count_nonzero""",
)


class CallCounter(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_dispatch__(self, overload, types, args=(), kwargs=None):
        name = overload.overloadpacket.__name__.removesuffix("_")
        if name in ("_to_copy", "copy"):
            dtypes = {getattr(x, "dtype", None) for x in args} | {(kwargs or {}).get("dtype")}
            name = "cast" if len(dtypes - {None}) == 2 else name
        self.calls[name] += 1
        return overload(*args, **(kwargs or {}))


@pytest.fixture(scope="module")
def transformers():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a shared machine, torch's threads mostly wait for each other
    yield pytest.importorskip("transformers")
    torch.set_num_threads(threads)


@pytest.fixture(scope="module", params=MODELS)
def generate(request, transformers):
    head, options = MODELS[request.param]
    # Eager attention makes the same calls on an NPU, so CallCounter can count them.
    model = getattr(transformers, f"AutoModelFor{head}").from_pretrained(
        request.param, attn_implementation="eager"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(request.param)
    prompt = tokenizer("translate English to German: The house is small.", return_tensors="pt")

    def tokens():
        torch.manual_seed(0)
        return model.generate(**prompt, max_new_tokens=8, **options).tolist()

    return tokens


@pytest.mark.downloads
def test_an_audit_sees_every_call_and_changes_no_token(generate):
    with CallCounter() as counter:
        wanted = generate()
    with checks.audit("Ascend910B", "Ascend950", "Ascend310P") as report:
        assert generate() == wanted
    assert report.calls == sum(counter.calls[op] for op in AUDITED) > 0
    assert report.unchecked_calls == 0
    # The documents do not list Lt for the 310P, so each of its calls must be in a finding.
    unlisted = [finding for finding in report.findings if finding.kind == "unlisted"]
    assert sum(finding.calls for finding in unlisted) == counter.calls["lt"] > 0
    assert all("transformers" in Path(finding.file).parts for finding in report.findings)
    assert not [finding for finding in report.findings if finding.kind in ("refused", "differs")]

    with torch.inference_mode(), checks.audit() as without_autograd:
        assert generate() == wanted
    assert without_autograd.calls == report.calls


@pytest.mark.downloads
def test_emulation_gives_the_same_tokens_where_nothing_differs(generate):
    wanted = generate()
    with checks.emulate("Ascend910B"):
        assert generate() == wanted


def test_a_bf16_checkpoint_that_is_loaded_in_f16_is_not_refused(transformers, tmp_path):
    sizes = {"vocab_size": 8, "hidden_size": 32, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(num_attention_heads=2, **sizes)
    transformers.AutoModel.from_config(config, dtype=torch.bfloat16).save_pretrained(tmp_path)
    for dtype in (torch.float16, torch.bfloat16):
        with checks.audit("Ascend310P") as report:
            transformers.AutoModel.from_pretrained(tmp_path, dtype=dtype)(torch.tensor([[1, 2]]))
        refusals = [finding for finding in report.findings if finding.kind == "refused"]
        assert len(refusals) == (dtype == torch.bfloat16)
