"""Advice: a rewrite of a call that both the chip and pyascend take, with no AICPU stage.

A rewrite may call another operator, give the values one dtype, turn masks into bool, and deliver
the result in another way. The search goes through those four in turn, and puts each candidate
through the real checks.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from pyascend._dtypes import to_numpy
from pyascend._rules import dtypes
from pyascend._rules.dtypes import BOOL, FLOATS, INPUTS, INTEGERS, NO_DTYPE, PRECISION, DType, holds
from pyascend._rules.entry_points import CAST, CAST_BROADCASTS_AS
from pyascend._rules.operators import DtypeRule, ShapeRule
from pyascend._rules.platforms import HOST, Platform
from pyascend._rules.rewrites import ALL_ONES, IDENTITIES, NOT_EQUAL
from pyascend._rules.units import AICPU, ai_core_casts
from pyascend._verdict import answers
from pyascend._verdict.answers import Answers, Choice
from pyascend._verdict.arguments import Argument, from_scalar, new_tensor
from pyascend._verdict.calls import DeviceCall, WrittenCall
from pyascend._verdict.first_phase import why_refused
from pyascend._verdict.stages import list_stages

# Where all else is equal, the dtypes that models use most come first.
_USUAL = (dtypes.I32, dtypes.I64, dtypes.F32, dtypes.F16, dtypes.BF16)
_PREFERRED = (*_USUAL, *(dtype for dtype in INPUTS if dtype not in _USUAL))


class Advice(NamedTuple):
    """A rewritten call, and the changes that lead to it from the caller's own."""

    call: WrittenCall
    steps: tuple[str, ...] = ()  # the changes, in words
    risk: str | None = None  # why its answers can differ from the wanted ones, if they can
    dtype: DType | None = None  # that each input tensor but a mask is to have; None to leave them
    scalar: Any = None  # to pass instead: a Python number, a NumPy scalar or a 0-d array
    changes_operator: bool = False
    text: str = ""  # only the candidate that is chosen gets one

    def then(self, call: WrittenCall, *steps: str, risk: str | None = None) -> Advice:
        return self._replace(call=call, steps=(*self.steps, *steps), risk=self.risk or risk)


def _is_clean(written: WrittenCall) -> bool:
    if written.operator is not CAST and written.own_check().is_refused:
        return False
    call = DeviceCall(written)
    return all(stage.unit != AICPU for stage in list_stages(call)) and why_refused(call) is None


def _with_new_result(call: WrittenCall, dtype: DType) -> WrittenCall:
    return call._replace(out=None, new_result=new_tensor("the result", dtype, ()))


# ---- Casts ----


@cache
def _cast_chain(chip: Platform, source: DType, target: DType) -> tuple[DType, ...]:
    """Casts on the AI Core that give what a direct cast would. Empty if there are none."""
    direct = ai_core_casts(chip, source)
    if target in direct:
        return (target,)
    wider = (via for via in _PREFERRED if via in direct and holds(via, source))
    return next(((via, target) for via in wider if target in ai_core_casts(chip, via)), ())


def _with_casts(advice: Advice, tensors: Iterable[Argument], dtype: DType) -> Advice:
    by_chain: dict[tuple[DType, ...], list[Argument]] = defaultdict(list)
    for tensor in tensors:
        if tensor.dtype != dtype:
            by_chain[_cast_chain(advice.call.chip, tensor.dtype, dtype)].append(tensor)
    for chain, group in by_chain.items():
        call = advice.call.replacing(*(new_tensor(each.name, dtype, each.shape) for each in group))
        names = " and ".join(each.name for each in group)
        if chain:
            targets = " and then to ".join(target.numpy_name for target in chain)
            advice = advice.then(call, f"cast {names} to {targets}")
        else:
            step = (
                f"create {names} in {dtype.numpy_name} from the start (a cast to it would itself "
                "run on the AICPU)"
            )
            risk = f"whatever computes {names} then does so in {dtype.numpy_name}"
            advice = advice.then(call, step, risk=risk)
    return advice


# ---- The operator ----


def _spellings(written: WrittenCall, wanted: Answers) -> Iterator[tuple[Advice, Answers]]:
    """As it is, and then with another operator that gives the same answers."""
    yield Advice(written), wanted
    if (identity := IDENTITIES.get(written.operator.name)) is None:
        return
    inputs = []
    for place in identity.inputs:
        if place is ALL_ONES:
            ones = 2 ** PRECISION[wanted.dtype] - 1 if wanted.dtype in dtypes.UNSIGNED else -1
            inputs.append(from_scalar(str(ones), ones))
            wanted = wanted._replace(scalars={**wanted.scalars, str(ones): ones})
        else:
            inputs.append(written.inputs[place])
    call = written._replace(operator=identity.operator, inputs=tuple(inputs))
    if DeviceCall(call).entry.reported_failure is None:
        yield Advice(call, changes_operator=True), wanted


def _word_spelling(call: WrittenCall, in_torch: bool) -> str:
    name, operands = call.operator.name, ", ".join(each.name for each in call.inputs)
    if call.out is None:
        return f"write it as {name}({operands}{', dtype=dtype' if call.new_result else ''})"
    if call.out is call.inputs[0] and call.operator.has_in_place:
        return f"write it as {name}_({operands})"
    if in_torch:  # whose out= takes no Python number, and records no gradient
        return f"write it as {call.out.name}.copy_({name}({operands}))"
    return f"write it as {name}({operands}, out={call.out.name})"


# ---- The values ----


def _word_number(number: Any) -> str:
    return str(number) if math.isfinite(number) else f"float('{number}')"


def _word_scalar(scalar: Any, in_torch: bool) -> str:
    if isinstance(scalar, np.generic):
        module = "ml_dtypes" if scalar.dtype.name == dtypes.BF16.numpy_name else "np"
        return f"{module}.{type(scalar).__name__}({_word_number(scalar)})"
    if not isinstance(scalar, np.ndarray):
        return _word_number(scalar)
    number = _word_number(scalar.item())
    if in_torch:
        return f"torch.tensor({number}, dtype=torch.{scalar.dtype.name}, device=a.device)"
    return f"a 0-d {scalar.dtype.name} tensor that holds {number}"


def _keeps(call: WrittenCall, choice: Choice) -> bool:
    """Whether the chip's promotion leaves the tensors and the chosen scalars as they are."""
    found = answers.chips_answers(DeviceCall(call))
    if found.dtype == NO_DTYPE or not holds(found.dtype, choice.dtype):
        return False
    return all(
        answers.is_same(answers.nearest(value, found.dtype), choice.scalars[name])
        for name, value in found.scalars.items()
    )


def _with_scalars(advice: Advice, choice: Choice, in_torch: bool) -> Iterator[Advice]:
    """The ways to pass them, simplest first: as they are, as other scalars, and as 0-d tensors."""
    if _keeps(advice.call, choice):
        yield advice
    if not choice.scalars:
        return
    typed = {name: to_numpy(choice.dtype).type(value) for name, value in choice.scalars.items()}
    arrays = {name: np.array(scalar) for name, scalar in typed.items()}
    for scalars in (choice.scalars if in_torch else typed, arrays):  # torch widens every scalar
        passed = advice
        for name, scalar in scalars.items():
            what = name if len(scalars) > 1 else "the scalar"
            step = f"pass {what} as {_word_scalar(scalar, in_torch)}"
            call = passed.call.replacing(from_scalar(name, scalar))
            passed = passed.then(call, step)._replace(scalar=scalar)
        if _keeps(passed.call, choice):
            yield passed


def _apt_dtypes(call: WrittenCall, wanted: Answers) -> Iterator[DType]:
    sources = [tensor.dtype for tensor in call.value_tensors]
    floats = [source for source in sources if source in FLOATS]
    if call.operator.result is None and wanted.dtype in FLOATS:
        floats.append(wanted.dtype)
    for dtype in call.chip.available(_PREFERRED):
        # Floats become integers only on their way to an integer result, and only by a cast.
        truncates = wanted.result in INTEGERS and all(
            _cast_chain(call.chip, f, dtype) for f in floats
        )
        is_apt_integer = dtype in INTEGERS and (truncates or not floats)
        if is_apt_integer or dtype in (wanted.dtype, *FLOATS) or set(sources) == {dtype}:
            yield dtype


def _with_values(written: WrittenCall, wanted: Answers, in_torch: bool) -> Iterator[list[Advice]]:
    """As they are, and then in each dtype: by the casts that it takes, or else by its precision."""
    chip, tensors = written.chip, written.value_tensors
    sources = tuple(tensor.dtype for tensor in tensors)
    if answers.gives(DeviceCall(written), wanted) and chip.available(sources) == sources:
        yield [Advice(written)]

    def cost(option: tuple[Advice, Choice]) -> tuple[bool, bool, int, int]:
        advice, dtype = option[0], option[1].dtype
        chains = [_cast_chain(chip, source, dtype) for source in sources if source != dtype]
        has_risk = advice.risk is not None or not all(chains)
        is_faithful = dtype == wanted.dtype or all(holds(dtype, source) for source in sources)
        is_lossy = has_risk and not is_faithful
        casts = sum(len(chain) or 1 for chain in chains)
        return has_risk, is_lossy, -PRECISION[dtype] if is_lossy else 0, casts

    options = []
    for advice, spelled in _spellings(written, wanted) if written.values else ():
        call = DeviceCall(advice.call)
        for dtype in _apt_dtypes(written, wanted):
            if choice := answers.choose(call, dtype, spelled):
                options.append((advice._replace(risk=choice.risk, dtype=dtype), choice))
    for advice, choice in sorted(options, key=cost):
        yield list(_with_scalars(_with_casts(advice, tensors, choice.dtype), choice, in_torch))


# ---- The masks ----


def _as_bool(advice: Advice, mask: Argument) -> Advice:
    call = advice.call.replacing(new_tensor(mask.name, BOOL, mask.shape))
    if mask.is_scalar:
        return advice.then(call, f"pass {mask.name} as True or False")
    if _is_clean(WrittenCall(NOT_EQUAL, call.chip, (mask, from_scalar("zero", 0)))):
        return advice.then(call, f"replace {mask.name} with {mask.name} != 0")
    return _with_casts(advice, [mask], BOOL)


def _with_whole_mask(advice: Advice) -> Iterator[Advice]:
    """A kernel that spreads a source may take only a mask that needs no broadcasting."""
    call = advice.call
    if call.operator.shape_rule is ShapeRule.EXPAND and not call.operator.mask_leads:
        (mask,) = call.masks
        whole = call.replacing(new_tensor(mask.name, mask.dtype, call.shape))
        if mask.shape != call.shape:
            yield advice.then(whole, f"broadcast {mask.name} to the shape {call.shape}")


def _with_masks(advice: Advice) -> Iterator[Advice]:
    """With none of them made bool, then with one, and so on."""
    call = advice.call
    masks = call.inputs if call.operator is CAST and call.out_dtype == BOOL else call.masks
    masks = [mask for mask in masks if mask.dtype != BOOL]
    for count in range(len(masks) + 1):
        for chosen in combinations(masks, count):
            rewrite = reduce(_as_bool, chosen, advice)
            yield rewrite
            yield from _with_whole_mask(rewrite)


# ---- The result ----


class _Delivery:
    """The ways to hand over a rewritten call's result. Each gives None unless all is clean.

    Each takes the rewrite, and the `dtype_of` it.
    """

    def __init__(self, written: WrittenCall, wanted: Answers, in_torch: bool) -> None:
        self.written, self.wanted, self.in_torch = written, wanted, in_torch
        self.usual_dtype = self.dtype_of(Advice(written))

    def dtype_of(self, advice: Advice) -> DType:
        """Of a new result."""
        if advice.call.operator is CAST:
            return self.wanted.result
        call = DeviceCall(advice.call._replace(out=None, new_result=None))
        return (answers.torchs_answers if self.in_torch else answers.chips_answers)(call).result

    def _checked(self, advice: Advice, call: WrittenCall, dtype: DType) -> Advice | None:
        # The chip may compute in a wider dtype than torch gives the result, and then casts it.
        is_cast = self.in_torch and call.out_dtype is None and dtype != NO_DTYPE
        if not _is_clean(_with_new_result(call, dtype) if is_cast else call):
            return None
        steps = [_word_spelling(call, self.in_torch)] if advice.changes_operator else []
        return advice.then(call, *steps)

    def _as_new(self, advice: Advice, dtype: DType) -> Advice | None:
        call = advice.call
        if not call.operator.has_new_result and call.out in call.inputs:
            return None
        return self._checked(advice, call._replace(out=None, new_result=None), dtype)

    def unchanged(self, advice: Advice, dtype: DType) -> Advice | None:
        call = advice.call
        if call.is_in_place and call.out not in call.inputs:  # it would write into a copy
            return None
        is_cast_anyway = call.out_dtype is not None and not self.in_torch
        if not is_cast_anyway and self.usual_dtype not in (dtype, NO_DTYPE):
            return None
        return self._checked(advice, call, dtype)

    def converted(self, advice: Advice, dtype: DType) -> Advice | None:
        """As a new result, which a cast then turns into the one that was asked for."""
        out, target = self.written.out, self.wanted.result
        is_moot = target == NO_DTYPE or (out is None and dtype == target)
        if is_moot or advice.call.operator is CAST or (new := self._as_new(advice, dtype)) is None:
            return None
        if out is None:
            result = new_tensor("the result", dtype, (1,))
            cast = _with_new_result(WrittenCall(CAST, self.written.chip, (result,)), target)
            step = f"cast the result back to {target.numpy_name}"
            if self.written.new_result is not None:
                step = f"take a new result and cast it to {target.numpy_name}"
        else:
            result = new_tensor("the result", dtype, new.call.own_check().shape)
            if WrittenCall(CAST_BROADCASTS_AS, HOST, (result, result), out).own_check().is_refused:
                return None
            cast = WrittenCall(CAST, self.written.chip, (result,), out)
            step = f"take a new result and copy it into {out.name}"
        return new.then(new.call, step) if _is_clean(cast) else None

    def replaced(self, advice: Advice, dtype: DType) -> Advice | None:
        """As a new result in whichever dtype suits the chip."""
        written = self.written
        if written.operator is CAST:
            dtype = dtypes.F32 if dtype == dtypes.F64 else dtype
            new = self._checked(advice, _with_new_result(advice.call, dtype), dtype)
        else:
            new = self._as_new(advice, dtype)
        if new is None:
            return None
        steps, change = [], f"the result is then {dtype.numpy_name}"
        if written.out is not None:
            change = f"{written.out.name} is no longer written"
        if written.operator is CAST and written.out is None:
            steps = [f"cast to {dtype.numpy_name} instead"]
        elif written.out_dtype is not None:
            instead = "computing in place" if written.is_in_place else "passing out or dtype"
            steps = [f"take a new {dtype.numpy_name} result instead of {instead}"]
        risk = f"{new.risk}, and {change}" if new.risk else change
        return new.then(new.call, *steps)._replace(risk=risk)


# ---- The search ----


def _is_beyond_help(written: WrittenCall) -> bool:
    """Whether an input has a fault that no other dtype cures."""
    is_bitwise = written.operator.dtype_rule is DtypeRule.BITWISE
    allowed = dtypes.BOOL_AND_INTEGERS if is_bitwise else INPUTS
    if written.operator is CAST and written.out_dtype not in INPUTS:
        return True
    return any(x.dtype not in allowed or x.operand.why_unsound_now() for x in written.inputs)


def _search(written: WrittenCall, wanted: Answers, in_torch: bool) -> Advice | None:
    """The first rewrite that gives the wanted answers, or else the first that is clean."""
    delivery = _Delivery(written, wanted, in_torch)
    is_right = not in_torch or answers.gives(DeviceCall(written), wanted)
    if is_right and delivery.unchanged(Advice(written), delivery.usual_dtype):
        return None
    ways = (delivery.unchanged, delivery.converted, delivery.replaced)  # the last has a risk
    with_risk: Advice | None = None
    for rewrites in _with_values(written, wanted, in_torch):
        if with_risk and rewrites and rewrites[0].risk:
            break
        masked = [each for advice in rewrites for each in _with_masks(advice)]
        candidates = [(advice, delivery.dtype_of(advice)) for advice in masked]
        for deliver, candidate in product(ways[:-1] if with_risk else ways, candidates):
            found: Advice | None = deliver(*candidate)
            if found is not None and found.steps:
                if found.risk is None:
                    return found
                with_risk = with_risk or found
    return with_risk


def word_answers(risk: str | None, *, of_torch: bool) -> str:
    if risk is None:
        return "That gives torch's answers." if of_torch else "The chip's answers do not change."
    if of_torch:
        return f"Answers can differ from torch's: {risk}."
    return f"The chip's answers can change: {risk}."


def find_advice(call: DeviceCall, in_torch: bool) -> Advice | None:
    """None if the call needs no rewrite, or none was found."""
    written = call.written
    if _is_beyond_help(written):
        return None
    # Where the chip widens a float tensor for a scalar, no program means it to.
    tensor, promoted = call.first.dtype, call.dtypes.promoted
    is_widened = call.last.is_scalar and tensor in FLOATS and promoted not in (tensor, NO_DTYPE)
    of_torch = in_torch or is_widened
    wanted = answers.torchs_answers(call) if of_torch else answers.chips_answers(call)
    if (advice := _search(written, wanted, in_torch)) is None:
        return None
    *earlier, last = advice.steps
    steps = ", ".join([*earlier, f"and {last}"]) if earlier else last
    if written.operator is CAST and advice.dtype not in (None, wanted.result):
        steps = f"first {steps}"
    text = f"{steps[0].upper()}{steps[1:]}. {word_answers(advice.risk, of_torch=of_torch)}"
    if not (in_torch or advice.risk or answers.gives(call, wanted)):
        text += " As written, the call can give others."
    return advice._replace(text=text)
