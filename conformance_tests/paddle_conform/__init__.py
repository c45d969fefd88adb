"""The conformance suite: the ``paddle-conform`` command, and one decorator for pytest."""

from .checking.in_pytest import parametrize_with_cases

__all__ = ["parametrize_with_cases"]
