"""Bindings to the C library, one module per area. They convert, release the GIL and raise."""
