collect_ignore = ["benchmarks"]
