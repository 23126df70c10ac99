"""A plain torch program, for `python -m pyascend run`."""

import torch

torch.manual_seed(0)
readings = torch.randn(1_000_000, 4)
kept = readings[(readings.abs() < 3).all(1)]
print(f"kept {len(kept)} of {len(readings)} rows")
