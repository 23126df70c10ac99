"""The one-call functions as torch operators, `torch.ops.pyascend.*`."""
