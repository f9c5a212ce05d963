"""Phase 0: install the requirements given as arguments into `out`, leaving out what the environment has."""

import json
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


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


if __name__ == "__main__":
    pip_install("--dry-run", "--break-system-packages", "--report=report.json", *sys.argv[1:])
    needed = [item["metadata"] for item in json.loads(Path("report.json").read_bytes())["install"]]
    if needed:
        pip_install("--no-deps", "--target=out", *(f"{about['name']}=={about['version']}" for about in needed))
