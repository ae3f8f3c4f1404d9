"""What this installation is, and where its parts are."""

import platform
from pathlib import Path

import numpy as np

from veche._native import core

__version__ = core.version()


def show_config() -> None:
    """Print the version, the CPU path that runs, and the default number of threads.

    The environment variable ``VECHE_MAX_CPU`` (``baseline``, ``avx2`` or ``avx512``) caps the path.
    """
    print(f"veche:    {__version__}")
    print(f"CPU path: {core.cpu_name()}")
    print(f"threads:  {core.default_threads()}")
    print(f"Python:   {platform.python_version()} on {platform.system()} {platform.machine()}")
    print(f"NumPy:    {np.__version__}")


def get_include() -> str:
    """Return the folder that holds ``veche.h``.

    Returns
    -------
    str
        The path. The shared library is in the ``lib`` folder beside it, and
        ``python -m veche --pkg-config-path`` finds the flags for both.
    """
    return str(Path(__file__).parent / "include")
