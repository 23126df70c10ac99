"""The limits on a tensor, for every layer."""

MAX_RANK = 8

# Of a count of elements, and of a reach in bytes. It leaves room to add a few of them, or to
# multiply one by an item size or a cost, within 64 bits.
SIZE_LIMIT_BITS = 56
SIZE_LIMIT = 2**SIZE_LIMIT_BITS
