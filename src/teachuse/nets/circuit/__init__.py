"""Wired networks of threshold units and TANs."""
