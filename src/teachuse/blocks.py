"""Facts about iCE40 block RAM and SPRAM."""

from teachuse.fixed import ceil_div

BLOCK_BITS = 4_096
SPRAM_LINES, SPRAM_BITS = 16_384, 16
# Block RAM reads 0 for about 3 µs after configuration; this covers clocks up to 170 MHz.
WAKE_CYCLES = 512


def blocks_for(width: int, depth: int) -> tuple[int, int]:
    """How many blocks a memory takes (0: flip-flops), and their word width."""
    if width * depth <= 64 or depth <= 2:
        return 0, 1
    costs = {w: ceil_div(width, w) * ceil_div(depth, BLOCK_BITS // w) for w in (16, 8, 4, 2)}
    word = min(costs, key=costs.__getitem__)
    return costs[word], word


def sprams_for(width: int, depth: int) -> int:
    return ceil_div(width, SPRAM_BITS) * ceil_div(depth, SPRAM_LINES)
