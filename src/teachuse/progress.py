"""How a long job tells its caller what it is doing. The library itself never prints."""


class Progress:
    """Says nothing; the command line's subclass draws on stderr."""

    def stage(self, what: str, total: int | None = None) -> None:
        """A new piece of work begins, of `total` units if that is known."""

    def advance(self, units: int) -> None:
        """Some units are done."""

    def epoch(self, error: float) -> None:
        """An epoch of teaching has ended; `error` is its point on the learning curve."""

    def note(self, text: str) -> None:
        """Something that the user should know."""


SILENT = Progress()
