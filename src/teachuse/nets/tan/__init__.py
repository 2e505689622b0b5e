"""The Toy Adaptive Node: it answers with the value of the nearest taught pattern."""
