"""Amaranth parts that cores and board shells share."""
