"""A full disk, a signal, a locked folder or a closed pipe loses nothing and shows no traceback."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from support import forked
from veche.cli import main

pytestmark = pytest.mark.any_cpu

COMMANDS = {
    "analyze": "analyze in.csv -k 2",
    "identify": "identify in.csv --target y -k 1 --ignore a b",
    "recognize": "recognize in.csv --target a --ignore b --members etalons",
    "predict": "predict model.veche in.csv",
    "consensus": "consensus in.csv --ignore x y",
}
NOBODY = 65534


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    groups, noise = np.arange(60) % 2, np.random.default_rng(0).random((2, 60))
    table = {"x": 9 * groups + noise[0], "y": 5 * groups + noise[1], "a": groups, "b": groups}
    pd.DataFrame(table).to_csv(folder / "in.csv", index=False, sep=";")
    main(["analyze", str(folder / "in.csv"), "-k", "2", "-o", str(folder)])
    return folder


@pytest.fixture(params=COMMANDS)
def job(request, inputs, veche):
    """A command's arguments, and the files that it will leave. Older outputs are in their place."""
    for name in "in.csv", "model.veche":
        shutil.copy(inputs / name, name)
    to_file = request.param in ("predict", "consensus")
    arguments = [*COMMANDS[request.param].split(), "-o", "out/rows.csv" if to_file else "out"]
    assert veche(*arguments)[0] == 0
    new = files()
    for path in Path("out").iterdir():
        path.write_text("old")
    return arguments, new


def run(arguments, mishap):
    """Run the command as a process of its own, after `mishap`; return its status and messages."""

    def command():
        sys.argv = ["veche", *arguments]
        return main()

    status, messages = forked(command, mishap)
    assert all(line.startswith("veche: ") for line in messages.splitlines()), messages
    return status, messages


def signal_after(owner, name, number):
    """Have a signal arrive as the first call of a method ends, where errors are swallowed."""
    method = getattr(owner, name)

    def interrupted(*arguments, **options):
        setattr(owner, name, method)
        result = method(*arguments, **options)
        try:
            signal.raise_signal(number)
        finally:
            return result  # noqa: B012

    setattr(owner, name, interrupted)


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


@pytest.mark.parametrize("which", [min, max])
def test_a_full_disk_keeps_the_old_outputs(job, which):
    arguments, new = job
    room = which(len(new[path]) for path in Path("out").iterdir()) - 1
    old = files()
    status, messages = run(arguments, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [room] * 2))
    assert status == 1
    assert messages.splitlines()[-1].startswith(f"veche: error: {Path('out').resolve()}")
    assert files() == old


def test_a_signal_keeps_all_the_old_outputs_or_gives_all_the_new(job):
    arguments, new = job
    old = files()
    for step, number, expected in [
        ("touch", signal.SIGINT, old),
        ("touch", signal.SIGHUP, old),
        ("chmod", signal.SIGTERM, old),
        ("replace", signal.SIGINT, new),
    ]:
        status, _ = run(arguments, lambda: signal_after(Path, step, number))  # noqa: B023
        assert status == -number
        assert files() == expected


@pytest.fixture
def open_folder(monkeypatch, job):
    """Move to a copy of the job's folder that any user can reach, unlike those of pytest."""
    with TemporaryDirectory() as folder, monkeypatch.context() as patch:
        patch.chdir(shutil.copytree(".", folder, dirs_exist_ok=True))
        Path().chmod(0o755)
        yield


def test_a_locked_folder_or_file_is_named(job, open_folder):
    def give_up_root():
        if os.geteuid() == 0:
            os.setuid(NOBODY)

    old = files()
    for folder_mode, file_mode, words in (0o555, 0o666, "denied"), (0o777, 0o444, "read-only"):
        for path in Path("out").iterdir():
            path.chmod(file_mode)
        Path("out").chmod(folder_mode)
        status, messages = run(job[0], give_up_root)
        assert status == 1
        assert "/out" in messages
        assert words in messages
        assert files() == old


@pytest.mark.parametrize(
    ("stream", "mishap", "expected"),
    [
        (1, closed_pipe, 141),
        (2, closed_pipe, 0),
        pytest.param(
            1,
            lambda: os.open("/dev/full", os.O_WRONLY),
            1,
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full"),
        ),
    ],
)
def test_a_failed_stream_costs_no_file(job, stream, mishap, expected):
    arguments, new = job
    if arguments[0] == "predict" and stream == 1:  # it prints nothing unless the rows go there
        arguments, new = arguments[:-2], files()
    assert run(arguments, lambda: os.dup2(mishap(), stream))[0] == expected
    assert files() == new


def test_ctrl_c_during_the_imports_is_quiet():
    code = """if True:
        import signal, sys
        from veche.cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop = lambda event, args: event == "import" and args[0] == "numpy"
        sys.addaudithook(lambda *event: stop(*event) and signal.raise_signal(signal.SIGINT))
        main()
    """
    result = subprocess.run([sys.executable, "-c", code, "analyze", "-"], capture_output=True)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")


def test_streams_that_the_shell_closed():
    script = '"$0" -m veche consensus - <&- >&-'
    result = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True)
    assert result.stderr == b"veche: error: standard input: the file is empty\n"


def test_each_output_has_one_draft(job, veche, monkeypatch):
    moved, replace = [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: moved.append(replace(*paths)))
    veche(*job[0])
    assert sorted(moved) == sorted(Path("out").resolve().iterdir())
