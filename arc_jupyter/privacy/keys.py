"""Keys and addresses that were typed in JupyterLab. They lie in a file that only this user can read."""

import os
from pathlib import Path

from platformdirs import user_config_path

from arc_jupyter.journal.files import read_if_present, write_whole
from arc_jupyter.schema.base import Record


class SavedAccess(Record):
    key_variable: str
    url_variable: str
    key: str = ""
    url: str = ""


class SavedModels(Record):
    executor: str = ""
    """What the next study's dialog starts from."""
    providers: dict[str, SavedAccess] = {}


def keys_file() -> Path:
    """Outside ARC_HOME, which a team may share."""
    return user_config_path("arc-jupyter") / "keys" / "models.json"


def saved_models() -> SavedModels:
    return read_if_present(keys_file(), SavedModels) or SavedModels()


def save_models(models: SavedModels) -> None:
    path = keys_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    write_whole(path, models)
    path.chmod(0o600)


def user_environment() -> dict[str, str]:
    """The variables, with what was saved. A key in a variable wins, and never goes to an address that was saved."""
    environment = dict(os.environ)
    for access in saved_models().providers.values():
        if not environment.get(access.key_variable, "").strip():
            saved = {access.key_variable: access.key, access.url_variable: access.url}
            environment |= {name: value for name, value in saved.items() if value}
    return environment
