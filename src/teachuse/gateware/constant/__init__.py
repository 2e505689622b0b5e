"""Sums with constant weights, as the least logic: no multiplier, and few adder cells."""
