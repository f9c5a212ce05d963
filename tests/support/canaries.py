"""A researcher's material with a marker in every private place, and a search for the markers."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arc_jupyter.paper.pdf import pdf_text

IN_ROWS = ("Quillfeather", "PX-77", "Zanzibarton", "4.56789")
"""Names, identifiers, a town of two patients, and the first digits of every measurement."""
IN_CONFIGURATION = ("wombat-cluster",)
SECRETS = (
    "hunter-77-config",
    "credential-8842",
    "hardcoded-5150",
    "dotenv-9931-value",
    "git-remote-3317",
    "sk-env-20417",
)
CANARIES = (*IN_ROWS, *IN_CONFIGURATION, *SECRETS)
EXPORTS = ("paper", "code", "results.csv", "study.ipynb", "manuscript.md", "**/bundle.zip")


@dataclass(frozen=True)
class Planted:
    data: Path
    """A folder with patients.csv."""
    code: Path

    @property
    def settings(self):
        return {"data": self.data, "code": self.code}


def patients():
    """40 patients with three visits each."""
    number = np.repeat(np.arange(40), 3)
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "patient": [f"PX-77{n:03}" for n in number],
            "full_name": [f"Ada Quillfeather{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in number],
            "town": np.where(np.arange(120) < 2, "Zanzibarton", np.where(number % 2, "Leeds", "York")),
            "arm": np.where(number < 20, "drug", "placebo"),
            "visit": np.tile([1, 2, 3], 40),
            "pressure": (120 + 15 * random.normal(size=120)).round(1),
            "marker": np.where(np.arange(120) % 10 == 3, 4.56789123, (9 * random.random(120)).round(6)),
        }
    )


def plant(folder, monkeypatch):
    config, credential, hardcoded, dotenv, git, key = SECRETS
    files = {
        "data/patients.csv": patients().to_csv(index=False),
        "data/.netrc": f"password {dotenv}",
        "src/tools.py": f'API_KEY = "{hardcoded}"\n\n\ndef half(value):\n    return value / 2\n',
        "src/config.yaml": f"host: {IN_CONFIGURATION[0]}\npassword: {config}\n",
        "src/credentials.json": json.dumps({"user": credential}),
        "src/.env": f"DB_PASSWORD={dotenv}\n",
        "src/.git/config": f"url = {git}\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    return Planted(folder / "data", folder / "src")


def leaks(texts, canaries=CANARIES):
    """Each canary that one of the named texts holds, in any letter case."""
    return [(name, canary) for name, text in texts.items() for canary in canaries if canary.lower() in text.lower()]


def requests_to(model):
    return {f"{number} {call.step}": call.prompt for number, call in enumerate(model.calls)}


def texts_under(folder, patterns=("*",)):
    """By path: files, the text of PDFs, and the members of archives."""
    found = (path for pattern in patterns for top in folder.glob(pattern) for path in (top, *top.rglob("*")))
    return {path.relative_to(folder).as_posix(): _text(path) for path in found if path.is_file()}


def _text(path):
    if path.suffix == ".pdf":
        return pdf_text(path)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return "\n".join(archive.read(name).decode(errors="replace") for name in archive.namelist())
    return path.read_bytes().decode(errors="replace")
