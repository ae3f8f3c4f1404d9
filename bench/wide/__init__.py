"""Every public call on many kinds of input, to find where it is slow."""
