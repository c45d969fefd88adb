"""Verdicts as text for people, and as files for programs."""
