"""The error that bad input raises."""

from os import PathLike


class InputError(ValueError):
    """Something that the user can mend. The message gives the bad value and the next step."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = f"{path}, line {line}" if line is not None else f"{path}"
        super().__init__(message if path is None else f"{place}: {message}")
