import pytest

from seqcrf import formats


@pytest.fixture
def read(tmp_path):
    """Save a file, and any others of the same stem by their suffixes, and read it."""

    def save_and_read(content, name="in.txt", options=None, **others):
        for suffix, other in others.items():
            (tmp_path / name).with_suffix(f".{suffix}").write_bytes(other.encode())
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.read(tmp_path / name, **(options or {}))

    return save_and_read
