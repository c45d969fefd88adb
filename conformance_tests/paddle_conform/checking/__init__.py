"""Holding a target to the clauses: from the command line, and in pytest."""
