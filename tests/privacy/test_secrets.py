import asyncio
import json
import os
import sys
import tomllib
from itertools import pairwise

import pytest

from arc_jupyter.experiment.context import open_experiment
from arc_jupyter.experiment.external_agent import hand_off
from arc_jupyter.privacy.secrets import Redactor, masked
from arc_jupyter.settings import load_settings
from tests.experiment.support import plan_of
from tests.support.canaries import leaks, plant
from tests.support.scripted import make_asker


@pytest.mark.parametrize(
    ("path", "text", "shown"),
    [
        ("a.py", "connect(password='open-sesame')", "connect(password='[secret]')"),
        ("a.py", 'API_KEY: str = "abc123def456"', 'API_KEY: str = "[secret]"'),
        ("a.py", 'url = "postgres://ada:sesame@db/x"', 'url = "postgres://ada:[secret]@db/x"'),
        ("a.py", f'login("hf_{"Ab1" * 9}")', 'login("[secret]")'),
        ("a.json", '{"client_secret": "open-sesame", "n": 3}', '{"client_secret": "[secret]", "n": 3}'),
        ("a.yaml", "db:\n  Password: sesame # mine\r\n", "db:\n  Password: [secret] # mine\r\n"),
        ("a.py", f'login(key="{"0a" * 20}")', 'login(key="[secret]")'),
        ("a.py", 'get(url, auth=("ada", "sesame"))', 'get(url, auth=("ada", "[secret]"))'),
        ("a.py", 'os.getenv("API_KEY", "open-sesame")', 'os.getenv("API_KEY", "[secret]")'),
        ("a.py", f'header = "Bearer {"x1" * 9}"', 'header = "Bearer [secret]"'),
        ("a.yaml", 'passphrase: "open it now"', 'passphrase: "[secret]"'),
        ("a.json", '{"db": "Uid=ada;Pwd=sesame;"}', '{"db": "Uid=ada;Pwd=[secret];"}'),
        (".env", "export WANDB_TOKEN=0123456789abcdef01", "export WANDB_TOKEN=[secret]"),
    ],
)
def test_a_secret_is_masked_and_the_rest_of_its_line_stays(path, text, shown):
    assert masked(text, path) == shown


def test_ordinary_code_is_left_alone():
    code = 'eos_token = "<|endoftext|>"\npassword = os.environ["PASSWORD"]\napi_key = read_key2()\n'
    code += 'sort_key = "accuracy_at_10_percent"\n'

    assert masked(code, "a.py") == code


def test_the_values_of_secret_variables_are_known_and_those_of_others_are_not():
    variables = {"HF_TOKEN": "abc-123-xyz", "SORT_KEY": "created_at", "SSH_KEY": "/home/ada/id", "LANG": "en_GB.UTF-8"}

    assert Redactor(variables).scrub(" ".join(variables.values())) == "[key] created_at /home/ada/id en_GB.UTF-8"


@pytest.mark.parametrize(("name", "flag"), [("claude", "--safe-mode"), ("codex", "--ignore-user-config")])
def test_a_coding_agent_gets_no_key_configuration_or_customisation(name, flag, tmp_path, monkeypatch, model):
    code, seen = plant(tmp_path, monkeypatch).code, tmp_path / "seen.json"
    (tmp_path / name).write_text(
        f"#!{sys.executable}\nimport json, os, pathlib, sys\n"
        "files = {path.name: path.read_text() for path in pathlib.Path().iterdir()}\n"
        f"json.dump([sys.argv, dict(os.environ), files], open({str(seen)!r}, 'w'))\n"
        "pathlib.Path('experiment.py').write_text('trial = None')\n"
    )
    (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GITHUB_TOKEN", "git-remote-3317")
    settings = load_settings(code=code, code_agent=name, sandbox="none")

    async def handed():
        async with open_experiment(tmp_path / "study", "test", settings, make_asker(tmp_path / "study", model)) as lab:
            return await hand_off(lab, plan_of())

    project = asyncio.run(handed()).project

    arguments, _, files = json.loads(seen.read_text())
    assert flag in arguments
    if name == "codex":
        options = tomllib.loads("\n".join(value for option, value in pairwise(arguments) if option == "-c"))
        assert "--sandbox" not in arguments  # it would switch the profile off
        assert options["permissions"][options["default_permissions"]]["filesystem"] == {
            ":minimal": "read",
            str(tmp_path / name): "read",
            ":workspace_roots": {".": "write"},
        }
    assert "def half" in files["tools.py"]
    assert leaks({"agent": seen.read_text()}) == []
    untouched = {file.path: file.text for file in project.files if file.path != "experiment.py"}
    assert "tools.py" in untouched
    assert untouched == {path: (code / path).read_text() for path in untouched}
