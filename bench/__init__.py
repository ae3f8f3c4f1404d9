"""Benchmarks beside the fastest peers. Run ``python -m bench --help`` from the checkout."""
