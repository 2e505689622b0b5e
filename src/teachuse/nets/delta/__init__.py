"""Neurons that learn from a graded error: Hebb's, the Adaline, and the logistic ones."""
