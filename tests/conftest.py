import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import veche
from veche.cli import main

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_report_header():
    return f"veche {veche.__version__}, CPU path {veche._native.core.cpu_name()}"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("VECHE_DATA"):
        pytest.skip("VECHE_DATA is not set")
    return Path(os.environ["VECHE_DATA"])


@pytest.fixture(name="veche")
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
