"""Builds the C library with no Python in it, and links programs to it and to the wheel's copy."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import veche

fcntl = pytest.importorskip("fcntl", reason="these tests use a POSIX toolchain")
pytestmark = pytest.mark.any_cpu
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs ELF and a static libc")

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build-c"  # as deep as pip's build folder, so that ccache can serve both
HEADERS = sorted(ROOT.glob("include/veche/*.h"))
PAGE = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
PATH = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]  # finds meson and ninja
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
COMPILERS = {"c": ["cc", "-std=c11", *STRICT], "cpp": ["c++", "-std=c++11", "-pthread", *STRICT]}


def attempt(*command, **environment):
    if not isinstance(command[0], Path) and not shutil.which(command[0], path=PATH):
        pytest.skip(f"{command[0]} is not installed")
    environment = os.environ | {"PATH": PATH} | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def run(*command, **environment):
    done = attempt(*command, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def example(language):
    """The page's block in that language, and the output that it shows next."""
    return re.search(
        rf"^```{language}\n(.*?)^```.*?^```text\n(.*?)^```", PAGE, re.S | re.M
    ).groups()


def check_example(language, folder, pc_path, *, static=False, **environment):
    code, output = example(language)
    source, program = folder / f"main.{language}", folder / "main"
    source.write_text(code)
    query = ["--static"] * static + ["--cflags", "--libs", "veche"]
    flags = shlex.split(run("pkg-config", *query, PKG_CONFIG_PATH=str(pc_path)))
    run(*COMPILERS[language], *["-static"] * static, source, *flags, "-o", program)
    assert run(program, **environment) == output


def symbols(*arguments):
    listing = run("nm", "--defined-only", "--extern-only", *arguments)
    return set(re.findall(r"^\w+ \w (\S+)$", listing, re.M))


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    """The lib folder of a fresh install."""
    prefix = tmp_path_factory.mktemp("prefix")
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers share the build folder
        options = ["-Dtests=true", "--libdir=lib", f"--prefix={prefix}"]
        run("meson", "setup", "--reconfigure", *options, BUILD, ROOT)
        run("meson", "install", "-C", BUILD)
    return prefix / "lib"


@pytest.mark.usefixtures("lib")
def test_the_c_tests_pass():
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("meson", "test", "--print-errorlogs", "-C", BUILD)


@pytest.mark.parametrize(("language", "name"), [("c", "c"), ("cpp", "c++")])
def test_each_header_compiles_alone(language, name):
    run(*COMPILERS[language], "-fsyntax-only", "-x", name, ROOT / "include/veche.h", *HEADERS)


def test_every_header_is_included_and_on_the_page():
    umbrella = (ROOT / "include/veche.h").read_text()
    assert [header.name for header in HEADERS] == sorted(re.findall(r'"veche/(.*)"', umbrella))
    assert [header.name for header in HEADERS if f"{header.name}`" not in PAGE] == []


@linux_only
def test_the_exports_are_the_declared_functions_and_every_symbol_is_prefixed(lib):
    text = "".join(header.read_text() for header in HEADERS)
    declared = set(re.findall(r"^VECHE_API [^(]*?(\w+)\(", text, re.M))
    assert symbols("--dynamic", lib / "libveche.so") == declared
    archived = symbols(lib / "libveche.a")
    assert archived >= declared
    assert {name for name in archived if not name.startswith("veche_")} == set()


@linux_only
def test_the_soname_is_versioned_and_only_the_c_runtime_is_needed(lib):
    dynamic = run("readelf", "--dynamic", lib / "libveche.so", LC_ALL="C")
    major, minor, _ = veche.__version__.split(".")
    assert f"soname: [libveche.so.{major}.{minor}]" in dynamic
    assert set(re.findall(r"Shared library: \[lib(\w+)", dynamic)) <= {"c", "m", "pthread"}


@pytest.mark.parametrize("language", COMPILERS)
def test_pkg_config_shared(lib, language, tmp_path):
    check_example(language, tmp_path, lib / "pkgconfig", LD_LIBRARY_PATH=str(lib))


@linux_only
@pytest.mark.parametrize("language", COMPILERS)
def test_pkg_config_static(lib, language, tmp_path):
    check_example(language, tmp_path, lib / "pkgconfig", static=True)


@pytest.mark.parametrize("language", COMPILERS)
def test_the_flags_of_the_copy_in_the_wheel_are_enough_to_run(language, tmp_path):
    pc_path = run(Path(sys.executable), "-m", "veche", "--pkg-config-path").rstrip("\n")
    check_example(language, tmp_path, pc_path)


@pytest.mark.parametrize("target", ["veche::veche", "veche::static"])
def test_cmake_finds_an_install_that_was_moved(lib, target, tmp_path):
    moved, build = (
        shutil.copytree(lib.parent, tmp_path / "moved", symlinks=True),
        tmp_path / "build",
    )
    run(COMPILERS["cpp"][0], "--version")
    (tmp_path / "kmeans.c").write_text(example("c")[0])
    (tmp_path / "trees.cpp").write_text(example("cpp")[0])
    (tmp_path / "CMakeLists.txt").write_text(
        example("cmake")[0].replace("veche::veche", target)
        + "add_executable(trees trees.cpp)\n"
        + "target_compile_features(trees PRIVATE cxx_std_11)\n"
        + f"target_link_libraries(trees {target} Threads::Threads)\n"
    )
    run("cmake", "-GNinja", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={moved}")
    assert str(lib.parent) not in (build / "build.ninja").read_text()
    run("cmake", "--build", build)
    if target == "veche::static":
        shutil.rmtree(moved)
    assert run(build / "kmeans") == example("c")[1]
    assert run(build / "trees") == example("cpp")[1]


@pytest.mark.parametrize("version", ["0.0", "99"])
def test_cmake_refuses_another_binary_interface(lib, version, tmp_path):
    script = tmp_path / "find.cmake"
    script.write_text(f"find_package(veche {version} REQUIRED)")
    refusal = attempt("cmake", f"-Dveche_DIR={lib}/cmake/veche", "-P", script).stderr
    assert f"version: {veche.__version__}" in refusal
