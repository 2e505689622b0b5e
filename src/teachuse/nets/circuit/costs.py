"""What a circuit takes on a chip."""

from teachuse.nets.circuit.design import Circuit
from teachuse.nets.costs import Costs
from teachuse.nets.tan.costs import table_cells


class CircuitCosts(Costs[Circuit]):
    @property
    def cells(self) -> int:
        d = self.design
        cells = 30 + 2 * d.inputs + sum(d.wiring.delays().values())
        for node in d.wiring.nodes:
            count = len(node.wires)
            if node.is_tan:
                cells += table_cells(count)
            else:
                cells += (count + 1) * (d.weight.bits * (6 if node.learns else 5) + 4)
        return cells + d.outputs * d.net.bits
