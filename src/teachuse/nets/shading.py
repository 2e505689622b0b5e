"""Telling shaded pictures from line drawings."""

import numpy as np

GREY_SHARE = 0.2  # of mid-tone pixels, from which a picture is shaded
SOLID_SHARE = 1 / 3  # of pixels that are not the ground, from which shapes are no mere strokes
MANY_IMAGES = 10_000  # enough to learn fine detail from


def is_shaded(images: np.ndarray) -> bool:
    some = images[:: max(1, len(images) // 500)].astype(float)
    tones = (some - some.min()) / (np.ptp(some) or 1)
    return bool(np.mean((tones > 0.1) & (tones < 0.9)) > GREY_SHARE)


def shows_strokes(codes: np.ndarray, bits: int) -> bool:
    """Whether these are line drawings, not shaded pictures nor many solid shapes."""
    if bits > 2 or len(codes) < MANY_IMAGES:
        return bits <= 2
    some = codes[:: len(codes) // 100]
    return bool(min(np.mean(some != ground) for ground in (some.min(), some.max())) < SOLID_SHARE)


def shows_texture(codes: np.ndarray, bits: int) -> bool:
    """Whether the steps between pixels are worth learning, and so must not be blurred."""
    return bits > 2 and len(codes) >= MANY_IMAGES and is_shaded(codes)
