"""``python -m veche`` is the command ``veche``, and also finds the C library in the package."""

import sys
from pathlib import Path

from veche.cli import main

if sys.argv[1:] == ["--pkg-config-path"]:
    print(Path(__file__).parent / "lib" / "pkgconfig")
else:
    sys.exit(main())
