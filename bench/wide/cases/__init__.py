"""One module per area, each with a `cases()` that yields its `Case` records."""
