"""Fixtures that the whole suite shares."""

import os

# Test workers already fill the cores; threads on top of them only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process, and return its `status`, `out` and `err`."""
    from hazecast.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hazecast", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code or 0, out=printed.out, err=printed.err)

    return run
