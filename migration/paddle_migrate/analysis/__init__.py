"""Questions about code that is read and never run."""
