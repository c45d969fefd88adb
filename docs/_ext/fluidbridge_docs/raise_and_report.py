"""Runs ``example.py``, and prints the error that it must raise. Works on Python 3.7 too."""

import runpy
import sys

if __name__ == "__main__":
    try:
        runpy.run_path("example.py", run_name="__main__")
    except Exception as error:
        print(f"\n--- raised ---\n{type(error).__name__}\n{error}")
    else:
        sys.exit("it raised nothing")
