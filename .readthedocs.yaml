version: 2
build:
  os: ubuntu-24.04
  tools:
    python: "3.11"
  # One project holds both languages, so make drives the two Sphinx builds.
  commands:
    - make html
    - mkdir -p "$READTHEDOCS_OUTPUT"
    - cp -r build/html "$READTHEDOCS_OUTPUT/"
