"""The one exception and the one warning that users are meant to see."""


class AmtError(Exception):
    """Bad input or a bad setting. The message is one line that names the file or key and the cause."""


class AmtWarning(UserWarning):
    """A fault in the input that left a result incomplete. The message is one line that names the file and the place."""
