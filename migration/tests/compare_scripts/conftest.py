# These run on the real releases, not here.
collect_ignore_glob = ["*.py"]
