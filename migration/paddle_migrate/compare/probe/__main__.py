"""``PYTHON __main__.py PLAN``: loads this folder as a package, without touching ``sys.path``."""

import importlib
import importlib.util
import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(here)]
    spec = importlib.util.spec_from_file_location(
        "_paddle_migrate_probe", os.path.join(here, "__init__.py")
    )
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{spec.name}.script").run(sys.argv[1])
