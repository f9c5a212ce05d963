"""Look at the sandbox's Python, or add to it. The first argument is `probe`, `install` or `fonts`."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path


def probe(*software: str) -> None:
    """Print what the environment holds, and which of these modules and programs it has."""
    # The first on the path is the one that gets imported, so it is written last.
    listed = [fields_of(distribution) for distribution in distributions()][::-1]
    packages = {about["Name"]: about["Version"] for about in listed if len(about) == 2}
    found = [name for name in software if shutil.which(name) or (name.isidentifier() and find_spec(name))]
    print(json.dumps({"python": platform.python_version(), "packages": packages, "found": found}))


def fields_of(distribution: Distribution) -> dict[str, str]:
    """Its name and version. Parsing the whole of each package's metadata would take half of the probe's time."""
    text = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or distribution.read_text("") or ""
    return dict(re.findall(r"(?m)^(Name|Version): *(.+?) *$", text.partition("\n\n")[0]))


def install(*requirements: str) -> None:
    """Phase 0: install into `out`, leaving out what the environment has."""
    pip_install("--dry-run", "--break-system-packages", "--report=report.json", *requirements)
    needed = [item["metadata"] for item in json.loads(Path("report.json").read_bytes())["install"]]
    if needed:
        pip_install("--no-deps", "--target=out", *(f"{about['name']}=={about['version']}" for about in needed))


def pip_install(*arguments: str) -> None:
    # Environments made by uv have no pip, but their Python carries a wheel of it.
    wheels = Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl")
    wheel = None if find_spec("pip") else next(wheels, None)
    pip = [f"{wheel}/pip"] if wheel else ["-m", "pip"]
    options = ["--no-input", "--disable-pip-version-check", "--progress-bar=off", "--retries=2"]
    # A model names the packages. Building one would run its code here, with the network and the index's password.
    options.append("--only-binary=:all:")
    if status := subprocess.call([sys.executable, *pip, "install", *options, *arguments]):
        sys.exit(status)


def fonts() -> None:
    """Have Matplotlib write its list of this sandbox's fonts into `out`."""
    if find_spec("matplotlib"):
        os.environ["MPLCONFIGDIR"] = str(Path("out").resolve())
        import_module("matplotlib.font_manager")


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"probe": probe, "install": install, "fonts": fonts}
    commands[sys.argv[1]](*sys.argv[2:])
