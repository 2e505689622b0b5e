"""Phones and editors save one microphone's sound as stereo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from teachuse.tables.clip import Clip

SAME = 1e-4  # of the power; each side may be dithered by itself
UNPLUGGED = 1e-2  # of the other side's power


def is_stereo(clip: Clip) -> bool:
    return clip.channels == 2 and clip.rate is not None


def channels_in(clips: Sequence[Clip]) -> int:
    """Stereo counts as mono beside a mono file, or if no file's sides differ."""
    if not is_stereo(clips[0]):
        return clips[0].channels
    return 1 if any(c.channels == 1 for c in clips) or all(map(_is_doubled, clips)) else 2


def one_side(clip: Clip) -> Clip:
    """A mix would halve a lone side, and cancel some frequencies of two microphones."""
    left, right, _ = _powers(clip)
    side = int(left < UNPLUGGED * right)
    return replace(clip, channels=1, read=lambda start, stop: clip.read(start, stop)[:, [side]])


def _is_doubled(clip: Clip) -> bool:
    if not is_stereo(clip):
        return False
    left, _, difference = _powers(clip)
    return difference <= SAME * left


def _powers(clip: Clip) -> list[float]:
    """Of the left, the right and their difference."""
    powers = [
        len(block) * np.array([left.var(), right.var(), np.mean((left - right) ** 2)])
        for block in clip.blocks()
        for left, right in [block.T]
    ]
    return np.sum(powers, axis=0).tolist()
