# These run under other Pythons, or are data.
collect_ignore = ["ports", "released"]
