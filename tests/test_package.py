import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import veche

ROOT = Path(__file__).parents[1]
METHOD_MODULES = (
    "assignment, cluster, committee, distance, hierarchy, identify, recognize, scaling, validity"
)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@pytest.mark.any_cpu
def test_method_modules_load_numpy_alone():
    loaded = python(f"import sys; from veche import {METHOD_MODULES}; print(*sys.modules)").split()
    assert not {"scipy", "sklearn", "pandas", "matplotlib", "tqdm", "concurrent"} & set(loaded)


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
