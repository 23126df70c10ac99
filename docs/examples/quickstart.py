"""The same comparison on this CPU and by two chips' rules."""

import warnings

import numpy as np

import pyascend

pixels = np.array([7, 200], np.uint8)
print(f"{pixels} < 300, in uint8")
with warnings.catch_warnings(action="ignore"):  # the 950 wraps 300 to 44, and pyascend says so
    for platform in ("Host", "Ascend910B", "Ascend950"):
        print(f"  {platform:11}", pyascend.lt(pixels, 300, platform=platform))

print()
ids, limits = np.zeros((64, 4096), np.int64), np.zeros(4096, np.float16)
print(pyascend.explain("lt", ids, limits, platform="Ascend910B"))
