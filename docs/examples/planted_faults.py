"""A PyTorch program that runs well on a CPU, with one fault of each kind that an audit finds."""

import torch

hashes = torch.tensor([7, 4_000_000_000], dtype=torch.uint32)
pixels = torch.tensor([7, 100, 200], dtype=torch.uint8)
scores = torch.tensor([0.05, 0.5, 0.9], dtype=torch.float16)

is_known = hashes == 7
is_clipped = pixels > 300
for _ in range(3):
    is_likely = scores > 0.1
is_low = scores < 0.5
is_certain = scores >= 0.75

print(f"{int(is_clipped.sum())} pixels are clipped")
