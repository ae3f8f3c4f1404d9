"""Bindings to the C library, one module per area. They convert, release the GIL and raise."""

import os
import sys

if sys.platform == "win32":  # which has no rpath by which a binding could find the C library
    os.add_dll_directory(os.path.join(__path__[0], os.pardir, "lib"))  # noqa: PTH118
