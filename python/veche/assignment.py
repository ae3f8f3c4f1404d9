"""The linear assignment problem."""

from veche._native.assignment import linear_sum_assignment

__all__ = ["linear_sum_assignment"]
