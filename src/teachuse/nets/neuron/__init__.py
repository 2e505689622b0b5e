"""Perceptrons and threshold logic units: a weighted sum, a comparison and an error rule."""
