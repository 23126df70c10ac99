"""Ors and Ands, one lane at a time. It shares no code with the package."""

from typing import NamedTuple

from reference.model import Refused, require

UNIFIED_BUFFER = 248 * 1024


class Tensor(NamedTuple):
    """Elements `base` to `end` of one memory are its array; it starts `skip` further on."""

    base: int
    end: int
    skip: int = 0

    def address(self, index, itemsize, platform):
        require(self.base + self.skip + index < self.end)
        require(platform == "Host" or (self.skip + index + 1) * itemsize <= UNIFIED_BUFFER)
        return self.base + self.skip + index


class State(NamedTuple):
    counting: bool = False
    register: int = 2**128 - 1


def masked_repeats(mask, repeat_time, strides, set_mask, state):
    """Each repeat's (dst index, src index) pairs, and the mask state afterwards."""
    dst_block, src_block, dst_repeat, src_repeat = strides
    require(0 < dst_block < 2**16 and 0 <= src_block < 2**16)
    require(0 <= dst_repeat < 256 and 0 <= src_repeat < 256)
    by_bits = isinstance(mask, list)
    bits = state.register if not set_mask else mask[0] | mask[1] << 64 if by_bits else mask
    if state.counting:
        total = bits % 2**32
        require(total <= 2**20)  # the tests' tensors end long before
        lanes = [range(min(128, total - start)) for start in range(0, total, 128)]
    else:
        require(0 <= repeat_time < 256)
        if set_mask and not by_bits:
            require(0 <= mask <= 128)
            bits = 2**mask - 1
        elif set_mask:
            state = state._replace(register=bits)
        lanes = [[i for i in range(128) if bits >> i & 1]] * repeat_time

    def index(r, i, repeat_stride, block_stride):
        return (r * repeat_stride + i // 16 * block_stride) * 16 + i % 16

    return [
        [(index(r, i, dst_repeat, dst_block), index(r, i, src_repeat, src_block)) for i in enabled]
        for r, enabled in enumerate(lanes)
    ], state


def run(combine, memory, dst, vector, scalar, repeats, *, masked, platform):
    """The memory afterwards. `scalar` is an int or a Tensor. Raises Refused."""
    size, bits = memory.itemsize, 8 * memory.itemsize
    require(dst.skip * size % 32 == vector.skip * size % 32 == 0)
    in_memory = isinstance(scalar, Tensor)
    require(in_memory or -(2 ** (bits - 1)) <= scalar < 2**bits)
    after = memory.view(f"u{size}").copy()
    if not any(repeats):
        return memory.copy()
    scalar_at = scalar.address(0, size, platform) if in_memory else None
    value = int(after[scalar_at]) if in_memory else scalar % 2**bits
    written, read = set(), set()
    for pairs in repeats:
        targets = [dst.address(d, size, platform) for d, _ in pairs]
        sources = [vector.address(s, size, platform) for _, s in pairs]
        require(targets == sources or set(targets).isdisjoint(sources))
        require(written.isdisjoint(sources))
        after[targets] = [combine(int(after[source]), value) for source in sources]
        written.update(targets)
        read.update(sources)
    if scalar_at in written or (masked and in_memory and written & read):
        raise Refused
    return after.view(memory.dtype)
