"""Storing what a target does. The stored files are in ``recordings``."""
