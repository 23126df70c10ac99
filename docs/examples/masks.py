"""Drops the low scores of each row, and counts what is left."""

import numpy as np

import pyascend

scores = np.array([[0.9, 0.2, 0.7, 0.1], [0.3, 0.4, 0.1, 0.2]], np.float32)

low = pyascend.lt(scores, 0.5)
pyascend.masked_fill_(scores, low, 0)

print("scores:", *scores.flat)
print("kept in each row:", *pyascend.count_nonzero(scores, axis=1))
print("rows with nothing left:", *pyascend.all(low, axis=1))
