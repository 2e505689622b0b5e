"""Boards, and the way from a core to a bitstream on one."""
