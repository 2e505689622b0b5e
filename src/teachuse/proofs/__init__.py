"""Formal proofs about a core."""
