import doctest
import os
import pkgutil
import platform
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import veche

ROOT = Path(__file__).parents[1]
METHOD_MODULES = "assignment, cluster, committee, distance, hierarchy, identify, scaling, validity"
MODULES = [
    module.name
    for module in pkgutil.walk_packages(veche.__path__, "veche.")
    if "_native" not in module.name and "__main__" not in module.name
]


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@pytest.mark.any_cpu
def test_method_modules_load_numpy_alone():
    loaded = python(f"import sys; from veche import {METHOD_MODULES}; print(*sys.modules)").split()
    assert not {"scipy", "sklearn", "pandas", "matplotlib", "tqdm"} & set(loaded)


def test_every_public_name_resolves():
    assert all(getattr(veche, name) is not None for name in dir(veche))
    assert f'version = "{veche.__version__}"' in (ROOT / "pyproject.toml").read_text()
    assert (Path(veche.get_include()) / "veche.h").exists()
    with pytest.raises(AttributeError, match="no attribute 'nothing'"):
        _ = veche.nothing


@pytest.mark.any_cpu
@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="reads x86 flags from Linux"
)
def test_the_best_cpu_path_runs_unless_capped():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = "avx2" if {"avx2", "fma", "bmi2"} <= flags else "baseline"
    best = (
        "avx512"
        if {"avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512_vnni"} <= flags
        else avx2
    )
    for cap, expected in [("", best), ("avx2", avx2), ("baseline", "baseline")]:
        shown = python("import veche; veche.show_config()", VECHE_MAX_CPU=cap)
        assert f"CPU path: {expected}\n" in shown


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(import_module(name)).failed == 0


@pytest.mark.any_cpu
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_examples_in_the_docs_run_and_links_resolve(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)[^)\s]*\)", text):
        assert (page.parent / link).exists(), link
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        exec(compile(block, page.name, "exec"), names)
