"""The Hopfield net: a memory that recalls whole patterns from noisy ones."""
