import numpy as np
from scipy.ndimage import affine_transform, shift

from teachuse.training.shifts import _shift
from teachuse.training.warps import ONE, warp


def test_a_shift_is_bilinear_and_continues_the_edges():
    random = np.random.default_rng(0)
    for shape in [(4, 4, 1), (5, 9, 3), (28, 28, 1)]:
        images = random.integers(256, size=(40, np.prod(shape)), dtype=np.uint8)
        rows, moves = random.permutation(40), random.integers(-70, 71, (40, 2))
        for codes, row, move in zip(
            _shift(images, rows, moves, shape, 8), rows, moves, strict=True
        ):
            image = images[row].reshape(shape).astype(float)
            wanted = shift(image, [*-move / 16, 0], order=1, mode="nearest")
            assert np.array_equal(codes, np.floor(wanted + 1e-6).ravel())


def test_a_warp_is_bilinear_to_within_a_grey_level_or_two():
    random = np.random.default_rng(0)
    for shape in [(4, 4, 1), (5, 9, 3), (28, 28, 1)]:
        images = random.integers(256, size=(20, np.prod(shape)), dtype=np.uint8)
        rows, maps = random.permutation(20), random.integers(-ONE, ONE, (20, 2, 3)) // [4, 4, 1]
        centre = (np.array(shape) - 1) / 2
        for codes, row, map_ in zip(warp(images, rows, maps, shape, 8), rows, maps, strict=True):
            matrix, image = np.eye(3), images[row].reshape(shape).astype(float)
            matrix[:2, :2] += map_[:, :2] / ONE
            offset = centre - matrix @ centre + [*map_[:, 2] / ONE, 0]
            wanted = affine_transform(image, matrix, offset, order=1, mode="nearest")
            assert abs(codes - wanted.ravel()).max() < 2
