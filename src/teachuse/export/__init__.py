"""What leaves teachuse for other tools: Verilog, its testbench and its port sheet."""
