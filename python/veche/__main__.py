"""``python -m veche`` is the command ``veche``."""

import sys

from veche.cli import main

sys.exit(main())
