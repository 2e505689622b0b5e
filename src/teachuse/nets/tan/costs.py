"""What a TAN takes on a chip."""

from teachuse.interface.state import State
from teachuse.nets.costs import Costs
from teachuse.nets.tan.design import TABLE_BITS, TAUGHT, Tan


def table_cells(bits: int) -> int:
    """Of one node that keeps a mark for every pattern, in registers."""
    return (3 * bits + 8) << bits


class TanCosts(Costs[Tan]):
    @property
    def cells(self) -> int:
        d = self.design
        if d.is_logic:
            return self.logic_cells()
        if d.is_table:
            return 30 + d.outputs * table_cells(d.pattern_bits)
        return 400 + 8 * d.lane_count * d.input_bits + 45 * d.outputs

    def logic_cells(self, state: State | None = None) -> int:
        d = self.design
        patterns = int((state["marks"] >= TAUGHT).any(axis=1).sum()) if state else d.slots
        if d.pattern_bits <= TABLE_BITS:
            return 10 + (d.outputs << d.pattern_bits) // 2
        return 10 + patterns * (3 * d.pattern_bits // 2 + 3 * d.outputs * d.net.bits)
