"""Tells whether a build carries a live SDK."""

from appduct.doctor.artifacts import Report, inspect

__all__ = ["Report", "inspect"]
