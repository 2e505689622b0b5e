"""Facts about iCE40 block RAM, SPRAM and DSP blocks."""

from math import prod

from teachuse.interface.fixed import ceil_div

BLOCK_BITS, WORD_BITS = 4_096, 16  # in all, and in its widest word
SHIFT_REGISTER_BITS = 64  # a sample up to this long is kept in flip-flops
SPRAM_LINES, SPRAM_BITS = 16_384, 16
# Block RAM reads 0 for about 3 µs after configuration; this covers clocks up to 170 MHz.
WAKE_CYCLES = 512


def blocks_for(width: int, depth: int) -> tuple[int, int]:
    """How many blocks a memory takes (0: flip-flops), and their word width."""
    if width * depth < 64 or depth <= 2:
        return 0, 1
    costs = {w: ceil_div(width, w) * ceil_div(depth, BLOCK_BITS // w) for w in (16, 8, 4, 2)}
    word = min(costs, key=costs.__getitem__)
    return costs[word], word


def is_made_of_flip_flops(width: int, depth: int) -> bool:
    """Of a memory that is written. Yosys prices a block at 64 flip-flops."""
    return width * depth <= 64 * ceil_div(width, WORD_BITS) or depth <= 2


def sprams_for(width: int, depth: int) -> int:
    return ceil_div(width, SPRAM_BITS) * ceil_div(depth, SPRAM_LINES)


def dsps_for(*widths: int) -> int:
    """At most how many 16 × 16 multiplier blocks a product of signed words takes."""
    return prod(1 if bits <= 16 else ceil_div(bits, 15) for bits in widths)
