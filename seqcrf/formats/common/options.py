"""What a user may say about input files, where the files cannot say it themselves."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """The fields are the keywords of `seqcrf.read`: `read(paths, **vars(reading))`."""

    format: str | None = None  # else found from each file's name and first lines
    encoding: str | None = None  # as `open` names it; else UTF-8
    text_column: str | None = None  # of a table, or a key of JSON records
    id_column: str | None = None


AS_USUAL = Reading()
