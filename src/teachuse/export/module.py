"""One export of a network: its name, what it powers up with, and its Verilog."""

import re
import textwrap
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from teachuse.data.raw import RawInputs
from teachuse.errors import InputError
from teachuse.export import encoding
from teachuse.export.names import checked_name, name_from
from teachuse.export.verilog import to_verilog
from teachuse.gateware.terminal import Core, all_ports
from teachuse.nets.base import Design
from teachuse.network import Network
from teachuse.state import State
from teachuse.stimulus import random_samples
from teachuse.stream import Answers, Port, Samples, Terminal
from teachuse.wording import a_kind

BLANK = "powers up blank"
RAW = "takes raw values"
DSP = "Its products are written for DSP blocks."


@dataclass(frozen=True, eq=False)
class Module:
    network: Network
    design: Design
    name: str
    blank: bool = False
    frozen: bool = False
    raw: RawInputs | None = None  # if an encoder stands before the core

    @classmethod
    def of(
        cls,
        network: Network,
        *,
        name: str | None = None,
        blank: bool = False,
        frozen: bool = False,
        lanes: int | None = None,
        stages: int | None = None,
        clock: float | None = None,
        dsp: bool = False,
        with_encoder: bool = False,
    ) -> "Module":
        if blank and frozen:
            raise InputError("a frozen core cannot learn, so it cannot start blank; choose one")
        design = network.design if lanes is None else network.design.but(lanes=lanes)
        design = design.but(dsps=design.layout.words) if dsp else design
        if frozen:
            design = design.frozen_form(network.state, stages, clock)
        elif stages is not None or clock is not None:
            raise InputError("--stages and --clock shape a frozen core; add --frozen")
        legal = name_from(network.name) if name is None else checked_name(name)
        raw = RawInputs.of(network.encoder, design.x) if with_encoder else None
        return cls(network, design, legal, blank, frozen, raw)

    @classmethod
    def written(cls, network: Network, text: str) -> "Module | None":
        """The export of `network` that a file's heading describes, if it has a core."""
        top = re.search(r"^module (\w+)\s*\((.*?)(?:\);|\Z)", text, re.MULTILINE | re.DOTALL)
        if not top or "in_valid" not in top[2]:
            return None
        heading = " ".join(text[: top.start()].replace("//", " ").split())
        lanes = re.search(r"beat\(s\) of (\d{1,9})", heading)
        stages = re.search(r"logic has (\d{1,9}) stage", heading)
        frozen = "in_teach" not in top[2]
        module = cls.of(
            network,
            blank=BLANK in heading and not frozen,
            frozen=frozen,
            lanes=int(lanes[1]) if lanes else None,
            stages=int(stages[1]) if stages else None,
            dsp=DSP in heading,
            with_encoder=RAW in heading,
        )
        design = module.design if stages else module.design.but(stages=None)
        return replace(module, name=top[1], design=design)

    @property
    def state(self) -> State:
        """What the core powers up with."""
        return self.design.layout.blank() if self.design.in_spram else self.intended_state

    @property
    def intended_state(self) -> State:
        return self.design.layout.blank() if self.blank else self.network.state

    @property
    def terminal(self) -> Terminal:
        """The stream ports of the top module."""
        return self.raw.terminal(self.design.terminal) if self.raw else self.design.terminal

    @property
    def ports(self) -> list[Port]:
        return all_ports(self.terminal, self.design.layout, frozen=self.frozen)

    def stimulus(self, random: Generator, rows: int, *, teach: float = 0.5) -> Samples:
        """Random samples for the top module's ports. A frozen core's are all uses."""
        samples = random_samples(random, self.terminal, rows, teach=0 if self.frozen else teach)
        return self.raw.focused(random, samples) if self.raw else samples

    def answers(self, samples: Samples, state: State | None = None) -> tuple[Answers, State]:
        """What the golden model answers, from `state` or else from power-up, and its state then."""
        model = self.design.model(self.state if state is None else state)
        samples = self.raw.encode(samples) if self.raw else samples
        return model.run(samples.as_use() if self.frozen else samples), model.state

    @property
    def powers_up(self) -> str:
        if self.frozen:
            return "holds the model's state for good"
        if self.state_file_name:
            return f"{BLANK}, being in SPRAM; {self.state_file_name} has the words to load"
        learned = any(words.any() for words in self.state.values())
        return f"powers up {'trained' if learned else 'blank'}, and learns"

    @property
    def pace(self) -> str:
        timing = self.design.timing
        teach = "" if self.frozen else f", and at most {timing.teach} for a teach"
        return f"Cycles between answers: {timing.use} for a use{teach}."

    @property
    def state_file_name(self) -> str | None:
        return f"{self.name}_state.hex" if self.design.in_spram and not self.blank else None

    def state_file(self) -> dict[str, str]:
        """For a core that cannot power up trained: its state for $readmemh, a word an address."""
        if not self.state_file_name:
            return {}
        layout = self.design.layout
        addresses, bits = layout.addresses(), max(region.word.bits for region in layout.regions)
        words = np.zeros(addresses.max() + 1, np.int64)
        words[addresses] = layout.flatten(self.network.state) & (1 << bits) - 1
        return {self.state_file_name: "".join(f"{word:x}\n" for word in words.tolist())}

    def core(self) -> Core:
        """The top module, as an Amaranth component."""
        core = self.design.core(self.state, frozen=self.frozen)
        return encoding.with_encoder(core, self.raw) if self.raw else core

    def verilog(self) -> str:
        """The opening comment holds none of the user's own text."""
        design, terminal = self.design, self.design.terminal
        paragraphs = [
            f"{self.name}: {a_kind(design.kind)} made by teachuse (design {design.identity}). "
            f"It {self.powers_up}. {self.name}_ports.md describes every port.",
            " ".join(design.rule()).translate(str.maketrans({"·": "*", "≥": ">=", "≤": "<="})),
            f"A sample is {terminal.inputs} code(s) of {terminal.x}, in {terminal.beats} beat(s) "
            f"of {terminal.lanes}. {self.pace}",
        ]
        if design.stages:
            paragraphs[-1] += f" Its logic has {design.stages} stage(s)."
        if design.dsps:
            paragraphs[-1] += f" {DSP}"
        if self.raw:
            top = self.terminal
            paragraphs.append(
                f"It makes those codes itself: in_x {RAW}, {top.inputs} word(s) of {top.x} "
                f"a sample, {top.lanes} a beat."
            )
        fill = textwrap.TextWrapper(100, initial_indent="// ", subsequent_indent="// ").fill
        # "Module" first: tools take a comment that opens with their own name for an order.
        heading = "\n//\n".join(map(fill, [f"Module {paragraphs[0]}", *paragraphs[1:]]))
        return f"{heading}\n{to_verilog(self.core(), self.name)}"
