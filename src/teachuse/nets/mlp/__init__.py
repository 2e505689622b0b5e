"""The multilayer perceptron, taught by backpropagation."""
