"""Adaptive resonance (ART1): clusters of bit patterns, made as they are needed."""
