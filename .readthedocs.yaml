version: 2
build:
  os: ubuntu-24.04
  tools:
    python: "3.11"
  # One project holds both languages, so make drives the two Sphinx builds.
  commands:
    # The gallery runs PyTorch. PyPI's build of it would bring gigabytes of CUDA libraries.
    - python -m venv .venv
    - .venv/bin/python -m pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu --no-deps torch
    - make html EXTRAS=docs
    - mkdir -p "$READTHEDOCS_OUTPUT"
    - cp -r build/html "$READTHEDOCS_OUTPUT/"
