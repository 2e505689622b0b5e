"""What the C files need beyond the register map: types, the model's state and a sample."""

import textwrap
from dataclasses import dataclass, replace

import numpy as np

from teachuse.blocks import WAKE_CYCLES
from teachuse.export.module import Module
from teachuse.fixed import Format, Ints
from teachuse.state import Layout
from teachuse.stream import Samples

_MARGIN = 64  # on the polls that the slowest command needs


@dataclass(frozen=True)
class Driver:
    module: Module

    @property
    def layout(self) -> Layout:
        return self.module.design.layout

    @property
    def state_word(self) -> Format:
        """Holds a word of any region."""
        words = [region.word for region in self.layout.regions]
        return Format.holding(min(w.low for w in words), max(w.high for w in words))

    @property
    def model_state(self) -> Ints:
        return self.layout.flatten(self.module.network.state)

    @property
    def patience(self) -> int:
        """Polls, each at least a cycle long, after which a core must be stuck."""
        timing = self.module.design.timing
        cycles = WAKE_CYCLES + self.layout.words + timing.latency + max(timing.use, timing.teach)
        return min(_MARGIN * cycles, 0xFFFF_FFFF)

    @property
    def sample(self) -> Samples:
        sample = self.module.stimulus(np.random.default_rng(1), 1)
        classes = self.module.design.classes  # a number that is no class would teach nothing
        return replace(sample, target=sample.target % classes) if classes else sample


def c_type(word: Format) -> str:
    bits = next(bits for bits in (8, 16, 32, 64) if word.bits <= bits)
    return f"int{bits}_t" if word.low < 0 else f"uint{bits}_t"


def c_list(values: Ints) -> str:
    """The lines of an initialiser."""
    numbers = list(map(str, values.ravel().tolist()))
    a_line = 96 // (max(map(len, numbers)) + 2)
    lines = (", ".join(numbers[n : n + a_line]) for n in range(0, len(numbers), a_line))
    return textwrap.indent(",\n".join(lines), "    ")
