"""Follows a verdict's advice as a reader would: by its words alone."""

import re

import ml_dtypes
import numpy as np

from reference import model

_NAMES = {
    "where": ("condition", "a", "b"),
    "masked_fill": ("a", "mask", "value"),
    "masked_index": ("a", "mask"),
    "masked_select": ("a", "mask"),
    "masked_assign": ("a", "mask", "values"),
    "masked_scatter": ("a", "mask", "source"),
}
_WHO = r"(\w+(?: and \w+)?)"


def _read_scalar(text):
    if found := re.fullmatch(r"a 0-d (\w+) tensor that holds (.*)", text):
        return np.array(eval(found[2]), found[1])
    if found := re.fullmatch(r"torch.tensor\((.*), dtype=torch.(\w+), device=a.device\)", text):
        return np.array(eval(found[1]), found[2])
    return eval(text, {"np": np, "ml_dtypes": ml_dtypes})


class Reader:
    """`run(op, *operands, **keywords)` makes each call of the rewritten program."""

    def __init__(self, run, op, operands, keywords):
        self.run, self.op, self.keywords = run, op, dict(keywords)
        names = _NAMES.get(op.removesuffix("_"), "ab")
        self.named = dict(zip(names, operands, strict=False))
        self.order, self.written = list(self.named), {"a": operands[0], "out": keywords.get("out")}
        self.afterwards = None  # the keywords of a cast of the result

    def cast(self, names, *dtypes):
        for name in names.split(" and "):
            for dtype in filter(None, dtypes):
                self.named[name] = self.run("cast", self.named[name], dtype=np.dtype(dtype))

    def create(self, names, dtype):
        for name in names.split(" and "):
            self.named[name] = model.cast(self.named[name], model.NAME[np.dtype(dtype)])

    def pass_flag(self, name):
        self.named[name] = bool(self.named[name])

    def pass_scalar(self, name, text):
        if name == "the scalar":
            name = next(name for name, value in self.named.items() if model.is_scalar(value))
        self.named[name] = _read_scalar(text)

    def broadcast(self, name, shape):
        self.named[name] = np.broadcast_to(self.named[name], eval(shape))

    def replace(self, name):
        self.named[name] = self.run("ne", self.named[name], 0)

    def write(self, copied_into, op, arguments):
        self.op, self.order = op, [each for each in arguments.split(", ") if "=" not in each]
        self.named |= {each: int(each) for each in self.order if not each.isidentifier()}
        self.keywords = {"dtype": self.keywords["dtype"]} if "dtype=" in arguments else {}
        if out := re.search(r"out=(\w+)", arguments):
            self.keywords["out"] = self.written[out[1]]
        if copied_into:
            self.afterwards = {"out": self.written[copied_into]}

    def take_new(self, dtype=None):
        self.keywords = {k: v for k, v in self.keywords.items() if k not in ("out", "dtype")}
        if self.op == "cast":
            self.keywords["dtype"] = np.dtype(dtype)
        elif self.op != "masked_assign_":  # which then writes into the new `a`
            self.op = self.op.removesuffix("_")

    def cast_result(self, dtype):
        self.take_new()
        self.afterwards = {"dtype": np.dtype(dtype)}

    def copy_result(self, name):
        self.take_new()
        self.afterwards = {"out": self.written[name]}

    STEPS = (
        (r"cast the result back to (\w+)", cast_result),
        (r"take a new result and cast it to (\w+)", cast_result),
        (r"take a new result and copy it into (\w+)", copy_result),
        (
            r"take a new (\w+) result instead of (?:computing in place|passing out or dtype)",
            take_new,
        ),
        (r"cast to (\w+) instead", take_new),
        (rf"cast {_WHO} to (\w+)(?: and then to (\w+))?", cast),
        (rf"create {_WHO} in (\w+) from the start \(.*\)", create),
        (r"pass (\w+) as True or False", pass_flag),
        (r"pass (the scalar|\w+) as (.*)", pass_scalar),
        (r"broadcast (\w+) to the shape (.*)", broadcast),
        (r"replace (\w+) with \w+ != 0", replace),
        (r"write it as (?:(\w+)\.copy_\()?(\w+)\((.*?)\)+", write),
    )

    def follow(self, advice):
        """The rewritten program's result."""
        sentence = re.split(r"\. (?:That gives|The chip's|Answers can)", advice)[0]
        sentence = (sentence[0].lower() + sentence[1:]).removeprefix("first ")
        for step in re.split(
            r", (?:and )?(?=(?:cast|create|pass|replace|broadcast|write|take) )", sentence
        ):
            matches = ((re.fullmatch(pattern, step), do) for pattern, do in self.STEPS)
            found, do = next((found, do) for found, do in matches if found)
            do(self, *found.groups())
        result = self.run(self.op, *(self.named[name] for name in self.order), **self.keywords)
        return result if self.afterwards is None else self.run("cast", result, **self.afterwards)
