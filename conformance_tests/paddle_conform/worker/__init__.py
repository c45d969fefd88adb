"""Turns requests into outcomes.

This package also runs under the Python 3.7 of old Paddle releases, so it imports only the
standard library, NumPy and itself; ``reference`` alone adds torch. The steps of each kind of
request are written once, against ``Framework``, and serve both real Paddle and the reference.
"""
