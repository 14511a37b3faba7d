"""Writing a small file and reading it, in one step."""

from textwrap import dedent

import pytest

from hazecast.readers import ReadOptions, read


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode(encoding))
        return path

    return to_file


@pytest.fixture
def load(write):
    return lambda content, name="data.csv", **options: read(write(content, name), ReadOptions(**options))
