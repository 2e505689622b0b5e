"""The n-tuple net: Rosenblatt's perceptron, with fixed lookup nodes as its association units."""
