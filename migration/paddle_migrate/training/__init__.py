"""The order in which a dygraph program trains: its events, followed through all of its files."""
