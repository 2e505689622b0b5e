"""What a layer of neurons takes on a chip."""

from typing import TYPE_CHECKING

import numpy as np

from teachuse.interface.fixed import index_bits
from teachuse.interface.state import State
from teachuse.nets.costs import Costs

if TYPE_CHECKING:
    from teachuse.nets.neuron.design import Neuron  # noqa: F401


class NeuronCosts(Costs["Neuron"]):
    @property
    def cells(self) -> int:
        d = self.design
        if d.is_logic:
            return self.logic_cells()
        if not d.in_ram:
            return self.register_cells(d.dsp_lanes)
        answers = d.outputs * (2 * d.net.bits + 20) + 11 * d.net.bits * bool(d.classes)
        control = 11 * index_bits(d.layout["weights"].lines) + 7 * d.net.bits
        # A lane also has its part of the line that is written back, and of the state port.
        lanes = self._lanes_cells(d.lane_count, d.dsp_lanes) + 19 * d.lane_count
        return control + lanes + answers + self.shallow_memory_cells

    def register_cells(self, in_dsps: int = 0) -> int:
        d = self.design
        neuron = self._lanes_cells(d.inputs, in_dsps) + 6 * d.bias_bits
        return 30 + d.neurons * (neuron + 6 * d.net.bits * bool(d.classes))

    def _lanes_cells(self, lanes: int, in_dsps: int) -> int:
        return (lanes - in_dsps) * self._lane_cells() + in_dsps * self._lane_cells(in_dsp=True)

    def _lane_cells(self, in_dsp: bool = False) -> int:
        d = self.design
        rows = 0 if d.input_bits == 1 or in_dsp else d.input_bits
        return int(6.5 * d.weight_bits + 1.35 * rows * (d.weight_bits + 2))

    def logic_cells(self, state: State | None = None) -> int:
        """A weight has about one signed digit in three bits."""
        d = self.design
        bits = int(np.abs(state["weights"]).max()).bit_length() + 1 if state else d.weight_bits
        digits = d.inputs * d.input_bits * (bits + 1) // 3
        return d.neurons * (digits + d.net.bits * (4 if d.classes else 2))
