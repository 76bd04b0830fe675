"""The one exception that users are meant to see."""


class AmtError(Exception):
    """Bad input or a bad setting. The message is one line that names the file or key and the cause."""
