"""The errors that teachuse raises on purpose. Each message names the cause and the next step."""


class TeachuseError(Exception):
    """Base of every error below; `status` is the command line's exit status."""

    status = 1


class InputError(TeachuseError, ValueError):
    """Bad usage, or a file that cannot be used as it is."""

    status = 2


class CheckError(TeachuseError):
    """Hardware disagreed with the model, or broke the handshake."""


class FitError(TeachuseError):
    """The design does not fit the chip, or misses its clock."""


class ToolError(TeachuseError):
    """An outside program is missing or failed."""


class BoardError(TeachuseError):
    """No board answered."""


class NoRowsError(InputError):
    """A table has no rows."""
