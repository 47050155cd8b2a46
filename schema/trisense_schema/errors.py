"""The exceptions whose messages are meant for users."""


class TrisenseError(Exception):
    """Says what went wrong and, where there is something to do, what."""


class NotFoundError(TrisenseError):
    """The release has no such gene, protein or chromosome."""
