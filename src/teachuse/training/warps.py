"""Line drawings turned, slanted and stretched a little."""

import numpy as np

from teachuse.interface.fixed import Ints
from teachuse.nets.jit import compiled, helper

ONE = 1 << 12  # a pixel, in the fixed point of `maps`


def warp(images: Ints, rows: Ints, maps: Ints, shape: tuple[int, int, int], dropped: int) -> Ints:
    """Bilinear, with the edge pixels continued outwards.

    `maps` is rows × 2 × 3: how far down, and across, a pixel's source lies from it, for each
    step down from the centre, for each step across, and at the centre.
    """
    grid = np.indices(shape, np.int32).reshape(3, -1)
    steps = maps[..., :2] + ONE * np.eye(2, dtype=np.int64)
    corners = maps[..., 2] - maps[..., :2] @ [shape[0] - 1, shape[1] - 1] // 2
    codes = np.empty((len(rows), grid.shape[1]), np.uint8)  # NumPy's come in huge pages
    sources = np.dstack([steps, corners]).astype(np.int32)
    _warp_into(codes, images, rows, sources, grid, shape, dropped)
    return codes


@compiled
def _warp_into(
    codes: Ints,
    images: Ints,
    rows: Ints,
    maps: Ints,
    grid: Ints,
    shape: tuple[int, int, int],
    dropped: int,
) -> None:
    """In separate sweeps of 32-bit numbers, so that all but the fetching is in vector registers."""
    height, width, channels = shape
    size, line = codes.shape[1], width * channels
    ys, xs = np.empty(size, np.int32), np.empty(size, np.int32)
    squares, picked = np.empty(size, np.uint32), np.empty(size, np.uint32)
    firsts = np.empty(size, np.uint32)
    for sample in range(len(rows)):
        _pack_squares(images[rows[sample]], channels, line, squares)
        _locate(grid, maps[sample, 0], height, ys)
        _locate(grid, maps[sample, 1], width, xs)
        for at in range(size):
            firsts[at] = (ys[at] >> 12) * line + (xs[at] >> 12) * channels + grid[2, at]
        for at in range(size):
            picked[at] = squares[firsts[at]]
        _blend(picked, ys, xs, dropped, codes[sample])


@helper
def _pack_squares(image: Ints, channels: int, line: int, squares: Ints) -> None:
    """Each pixel with those to its right and below, so that one fetch brings all four."""
    beside, below, both = image[channels:], image[line:], image[line + channels :]
    for at in range(len(both)):
        squares[at] = image[at] | beside[at] << 8 | below[at] << 16 | both[at] << 24


@helper
def _locate(grid: Ints, map_: Ints, side: int, sources: Ints) -> None:
    a, b, c, last = map_[0], map_[1], map_[2], np.int32((side - 1) * ONE - 1)
    for at in range(len(sources)):
        source = np.int32(a * grid[0, at] + b * grid[1, at] + c)
        sources[at] = min(max(source, np.int32(0)), last)


@helper
def _blend(squares: Ints, ys: Ints, xs: Ints, dropped: int, codes: Ints) -> None:
    drop = np.uint32(dropped + 8 & 31)
    for at in range(len(codes)):
        below, beside = (ys[at] & ONE - 1) + 8 >> 4, (xs[at] & ONE - 1) + 8 >> 4
        # Two 16-bit sums side by side: the upper pixels' and the lower pixels'.
        square = np.int64(squares[at])
        pair = np.uint32((square & 0xFF00FF) * (256 - beside) + (square >> 8 & 0xFF00FF) * beside)
        codes[at] = np.uint32((pair & 0xFFFF) * (256 - below) + (pair >> 16) * below) >> drop
