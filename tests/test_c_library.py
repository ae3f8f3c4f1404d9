"""Builds the C library with no Python in it, runs its tests, and links a program to it."""

import os
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build" / "c-tests"
PATH = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]  # finds meson and ninja


def run(*command):
    done = subprocess.run(
        command, env=os.environ | {"PATH": PATH}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# One test, so that parallel workers never share the build folder.
def test_builds_passes_its_tests_and_installs(tmp_path):
    run("meson", "setup", "--reconfigure", "-Dtests=true", "--libdir=lib", BUILD, ROOT)
    run("meson", "test", "--print-errorlogs", "-C", BUILD)

    run("meson", "install", "--destdir", tmp_path, "-C", BUILD)
    (lib,) = tmp_path.rglob("lib")
    assert (lib / "libveche.a").exists()
    assert "-lveche" in (lib / "pkgconfig" / "veche.pc").read_text()
    program = tmp_path / "committee"
    flags = [f"-I{lib.parent / 'include'}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lveche", "-lm"]
    run("cc", "-std=c11", "-Wall", "-Werror", ROOT / "examples/committee.c", *flags, "-o", program)
    assert "cluster" in run(program)
