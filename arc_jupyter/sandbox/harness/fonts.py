"""Have Matplotlib write its list of this sandbox's fonts into `out`."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__" and find_spec("matplotlib"):
    os.environ["MPLCONFIGDIR"] = str(Path("out").resolve())
    import_module("matplotlib.font_manager")
