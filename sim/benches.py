"""cocotb benches for the cores in hdl/. They need only cocotb, so copy them freely."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

AND = {(1, 1): 1, (1, 0): 0, (0, 1): 0, (0, 0): 0}


class Terminal:
    """Drives a single node whose sample is one beat of one-bit inputs."""

    def __init__(self, dut: Any) -> None:
        self.dut = dut

    async def start(self) -> None:
        for port in ("in_valid", "state_valid", "state_write", "state_clear", "state_addr"):
            getattr(self.dut, port).value = 0
        self.dut.state_wdata.value = 0
        self.dut.out_ready.value = 1
        self.dut.rst.value = 1
        Clock(self.dut.clk, 10, "ns").start()
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0

    async def _until(self, signal: Any) -> None:
        await RisingEdge(self.dut.clk)
        while not signal.value:
            await RisingEdge(self.dut.clk)

    async def step(self, x: tuple[int, ...], target: int | None = None) -> tuple[str, bool]:
        """Use, or teach if there is a target. Returns "0", "1" or "?", and whether it learned."""
        dut = self.dut
        dut.in_x.value = sum(bit << n for n, bit in enumerate(x))
        dut.in_teach.value = target is not None
        dut.in_target.value = target or 0
        dut.in_valid.value = 1
        await self._until(dut.in_ready)
        dut.in_valid.value = 0
        await self._until(dut.out_valid)
        return "?" if dut.out_undecided.value else str(dut.out_y.value), bool(dut.out_changed.value)

    async def learn(self, lesson: dict[Any, int]) -> int:
        """Teach until an epoch changes nothing, and return the number of epochs."""
        for epoch in range(1, 100):
            if not any([(await self.step(x, target))[1] for x, target in lesson.items()]):
                return epoch
        raise AssertionError("it did not converge")

    async def table(self, inputs: int) -> str:
        patterns = [tuple(map(int, f"{n:0{inputs}b}")) for n in range(2**inputs)]
        return "".join([(await self.step(x))[0] for x in patterns])

    async def read(self, address: int) -> int:
        self.dut.state_addr.value = address
        self.dut.state_valid.value = 1
        await self._until(self.dut.state_ready)
        self.dut.state_valid.value = 0
        return self.dut.state_rdata.value.to_signed()


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def perceptron(dut: Any) -> None:
    terminal = Terminal(dut)
    await terminal.start()
    assert await terminal.table(2) == "????"
    assert await terminal.learn(AND) == 10
    assert await terminal.table(2) == "0001"
    assert [await terminal.read(address) for address in range(3)] == [2, 3, -4]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def tlu(dut: Any) -> None:
    terminal = Terminal(dut)
    await terminal.start()
    await terminal.learn(AND)
    assert await terminal.table(2) == "0001"


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def tan(dut: Any) -> None:
    terminal = Terminal(dut)
    await terminal.start()
    await terminal.learn({(1, 1, 1): 1, (1, 0, 1): 1, (0, 0, 0): 0, (0, 0, 1): 0})
    assert await terminal.table(3) == "000??111"
