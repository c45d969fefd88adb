"""Calls of every row with other arguments than its examples', compared on the real releases."""
