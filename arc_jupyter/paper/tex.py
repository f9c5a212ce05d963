"""Running TeX's programs."""

import os
import re
import subprocess
from pathlib import Path

_SECONDS = 120
_ERROR = re.compile(
    r"^(?:\S+:\d+:|!) .*(?:\n.*){0,8}?\nl\.\d+.*|^(?:\S+:\d+:|!) .*|^I couldn't open.*|^.*---line \d+ of file.*",
    re.MULTILINE,
)
# A model wrote part of the text, so TeX gets no keys, runs no command, and opens nothing by an outside path.
_CONFINED = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
_PASSED_ON = ("PATH", "HOME", "SYSTEMROOT", "TEXINPUTS", "TEXMFHOME")
_OPTIONS = ("-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error")


def tex_error(program: str, file: str, folder: Path) -> str:
    """Run an engine, or bibtex, once. Its first error; empty if it has none."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _CONFINED
    try:
        done = subprocess.run(
            [program, file] if program == "bibtex" else [program, *_OPTIONS, f"./{file}"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"It did not finish in {_SECONDS} seconds."
    if not done.returncode:
        return ""
    found = _ERROR.search(done.stdout.decode(errors="replace"))
    lines = found[0].splitlines() if found else ["TeX stopped without a message."]
    return " ".join(dict.fromkeys([lines[0], lines[-1]]))
