"""The error that means "the job could not be done", as opposed to "it does not conform"."""


class CannotRun(Exception):
    """Something that the suite needs is missing or damaged. The message says what to do."""
