"""What users are meant to see when something is wrong."""

from collections.abc import Mapping


class Setting(str):
    """In a message, the name of a setting as Python has it. A command line puts its own name in its place."""


class AmtError(Exception):
    """Bad input or a bad setting. The message is one line that names the file or key and the cause.

    It may be given in parts, of which some are a `Setting`.
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def naming(self, names: Mapping[str, str]) -> AmtError:
        """The same error, with other names for its settings."""
        return AmtError(*(names.get(part, part) if isinstance(part, Setting) else part for part in self.args))


class AmtWarning(UserWarning):
    """A result is incomplete because its input was damaged. The message is one line that names the file."""


def first_line(error: BaseException) -> str:
    """Of another library's error, to go into one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
