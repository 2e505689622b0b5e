"""The blank word learner at a microphone's levels, on the integer model.

Each speaker of the spoken digits teaches five takes of each, and says five others.
"""

from dataclasses import replace

import numpy as np
from field import labels_of, read, some, speakers_and_takes
from speed.measuring import heading, row

import teachuse
from teachuse.jobs.demo import WORD_LEARNER
from teachuse.tables.clip import Clip
from teachuse.tables.table import Table

LEVELS, NOISE, FULL_SCALE = (50, 60, 70, 80), 33, 120  # in dB SPL, for an INMP441
QUIET_SAMPLES = 4_000  # before and after each word


def counts(decibels: float) -> float:
    """RMS, of 16 bits."""
    return 2**14.5 * 10 ** ((decibels - FULL_SCALE) / 20)


def heard(table: Table, decibels: int, random: np.random.Generator) -> Table:
    def scaled(clip: Clip) -> Clip:
        x = clip.read(0, clip.length)
        x = np.pad((x - x.mean()) / x.std() * counts(decibels), [(QUIET_SAMPLES,) * 2, (0, 0)])
        x = np.floor(x + random.normal(0, counts(NOISE), x.shape))
        return replace(clip, length=len(x), read=lambda start, stop: x[start:stop])

    return replace(table, sounds=[scaled(clip) for clip in table.sounds])


def said(network: teachuse.Network, words: Table) -> np.ndarray:
    """For each word: whether it was found as one event, and whether that was also right."""
    found = teachuse.predict(network, words)
    answers = [found.labels[np.array(found.files) == file, 0].tolist() for file in words.files]
    pairs = zip(answers, labels_of(words), strict=True)
    return np.array([(len(given) == 1, given == [label]) for given, label in pairs])


if __name__ == "__main__":
    first, later = read("spoken-digits", "test"), read("spoken-digits", "train")
    (who_first, _), (who, take) = map(speakers_and_takes, (first, later))
    blank, random = teachuse.new("nearest", **WORD_LEARNER), np.random.default_rng(0)
    heading("Words", "dB SPL", "One event", "Right, taught at that level", "Taught unscaled")
    for level in LEVELS:
        shares = []
        for name in np.unique(who):
            lesson = some(first, who_first == name)
            words = heard(some(later, (who == name) & (take < 10)), level, random)
            lessons = heard(lesson, level, random), lesson
            alike, unscaled = (said(teachuse.teach(blank, t).network, words) for t in lessons)
            shares.append(np.c_[alike, unscaled[:, 1]])
        row(str(level), *(f"{share:.1%}" for share in np.vstack(shares).mean(axis=0)))
