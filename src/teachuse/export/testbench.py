"""A self-checking Verilog testbench. Its vectors come from the golden model."""

import numpy as np

from teachuse.beats import to_beats, to_ports
from teachuse.blocks import WAKE_CYCLES
from teachuse.export.module import Module
from teachuse.fixed import Ints
from teachuse.packing import to_ints
from teachuse.stream import Port, Samples

MOST_STEPS, FEWEST_STEPS, CYCLES = 200, 4, 100_000
MOST_WORDS = 256

_TEMPLATE = """\
// Self-checking testbench for {name}. It stalls both sides, and fails on any X.
//   iverilog -o tb {name}_tb.v {name}.v && vvp tb
module {name}_tb;
  localparam BEATS = {beats}, STEPS = {steps}, WORDS = {words}, PATIENCE = {patience};

  reg clk = 0, rst = 1;
{signals}

  {name} core (
{connections}
  );

  reg [{beat_top}:0] beat [0:BEATS - 1];  // {{{sent}}}
  reg [{answer_top}:0] answer [0:STEPS - 1];  // {{{received}}}
{word_memory}
  integer sent = 0, step = 0, words_read = 0, waited = 0;
  reg [15:0] noise = 1;

  always #5 clk = !clk;
  initial #22 rst = 0;

  task fail;
    begin
      $display("FAIL");
      $fatal(1);
    end
  endtask

  always @(posedge clk) if (!rst) begin
    noise <= {{noise[14:0], noise[15] ^ noise[13] ^ noise[12] ^ noise[10]}};
    waited = waited + 1;
    if (^{{{outputs}}} === 1'bx) begin
      $display("step %0d: an output is X", step + 1);
      fail;
    end
    if (waited > PATIENCE) begin
      $display("step %0d: the core stopped answering", step + 1);
      fail;
    end

    if (in_valid && in_ready) begin
      sent = sent + 1;
      waited = 0;
    end
    if (!in_valid || in_ready) begin
      in_valid <= sent < BEATS && (noise[0] || noise[5]);
      if (sent < BEATS) {{{sent}}} <= beat[sent];
    end

    out_ready <= noise[2] || noise[9];
    if (out_valid && out_ready) begin
      if (step >= STEPS || {{{received}}} !== answer[step]) begin
        $display("step %0d: {{{received}}} is %h; the model gives %h",
                 step + 1, {{{received}}}, answer[step]);
        fail;
      end
      step = step + 1;
      waited = 0;
    end
{state_check}
    if (step == STEPS && words_read == WORDS) begin
      $display("PASS: %0d steps, %0d state words", STEPS, WORDS);
      $finish;
    end
  end

  initial begin
{vectors}
  end
endmodule
"""

_STATE_CHECK = """
    if (state_valid && state_ready) begin
      if ({{state_addr, state_rdata}} !== word[words_read]) begin
        $display("after the last step: the state word at address %0d is wrong", state_addr);
        fail;
      end
      words_read = words_read + 1;
      waited = 0;
    end
    state_valid <= step == STEPS && words_read < WORDS;
    if (words_read < WORDS) state_addr <= word[words_read] >> {word_bits};
"""


def _vectors(memory: str, ports: list[Port], values: dict[str, Ints]) -> list[str]:
    columns = [[f"{p.width}'h{value:x}" for value in to_ints(values[p.name])] for p in ports]
    rows = zip(*columns, strict=True)
    return [f"    {memory}[{n}] = {{{', '.join(row)}}};" for n, row in enumerate(rows)]


def testbench(module: Module) -> str:
    design, ports = module.design, module.ports
    terminal, layout, random = module.terminal, design.layout, np.random.default_rng(0)
    steps = int(np.clip(CYCLES // design.timing.teach, FEWEST_STEPS, MOST_STEPS))
    # Uses come first, so that the power-up state is what answers them.
    samples = Samples.join(
        [
            module.stimulus(random, steps // 2, teach=0),
            module.stimulus(random, steps - steps // 2, teach=0.6),
        ]
    )
    samples.x[0] = terminal.x.from_bits(np.zeros(terminal.inputs, int))
    answers, state = module.answers(samples)
    sent = [port for port in terminal.sample_ports if port in ports]
    received = [port for port in terminal.answer_ports if port in ports]
    vectors = _vectors("beat", sent, to_beats(terminal, samples))
    vectors += _vectors("answer", received, to_ports(terminal, answers))

    words, word_memory, state_check = 0, "", ""
    if not module.frozen:
        widths = {port.name: port.width for port in layout.ports}
        address_bits, word_bits = widths["state_addr"], widths["state_rdata"]
        words = min(layout.words, MOST_WORDS)
        chosen = np.linspace(0, layout.words - 1, words).astype(int)
        values = layout.flatten(state)[chosen] & (1 << word_bits) - 1
        pairs = zip(layout.addresses()[chosen].tolist(), values.tolist(), strict=True)
        vectors += [
            f"    word[{n}] = {{{address_bits}'h{address:x}, {word_bits}'h{value:x}}};"
            for n, (address, value) in enumerate(pairs)
        ]
        top = address_bits + word_bits - 1
        word_memory = f"  reg [{top}:0] word [0:WORDS - 1];  // {{state_addr, state_rdata}}\n"
        state_check = _STATE_CHECK.format(word_bits=word_bits)

    def declared(port: Port) -> str:
        span = f"[{port.width - 1}:0] " if port.width > 1 else ""
        return f"  reg {span}{port.name} = 0;" if port.is_input else f"  wire {span}{port.name};"

    names = ["clk", "rst", *(port.name for port in ports)]
    return _TEMPLATE.format(
        name=module.name,
        beats=steps * terminal.beats,
        steps=steps,
        words=words,
        patience=2 * design.timing.teach + max(r.lines for r in layout.regions) + 2 * WAKE_CYCLES,
        signals="\n".join(map(declared, ports)),
        connections=",\n".join(f"    .{name}({name})" for name in names),
        beat_top=sum(port.width for port in sent) - 1,
        answer_top=sum(port.width for port in received) - 1,
        sent=", ".join(port.name for port in sent),
        received=", ".join(port.name for port in received),
        outputs=", ".join(port.name for port in ports if not port.is_input),
        word_memory=word_memory,
        state_check=state_check,
        vectors="\n".join(vectors),
    )
