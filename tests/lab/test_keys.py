import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail, null

from arc_jupyter.errors import BadInput
from arc_jupyter.privacy.keys import keys_file, user_environment
from arc_jupyter.server.messages import ModelChoice
from arc_jupyter.server.settings import forget_key, keep_model
from tests.support.model_server import KEY


class Store(dict, KeyringBackend):
    priority = 0.1

    def get_password(self, service, name):
        return self.get(name)

    def set_password(self, service, name, password):
        self[name] = password

    def delete_password(self, service, name):
        del self[name]


@pytest.fixture(autouse=True)
def own_configuration(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    yield
    keyring.set_keyring(fail.Keyring())


def keep(**typed):
    return keep_model(ModelChoice(executor="openai:gpt", **typed))


@pytest.mark.parametrize("drop", [lambda: forget_key("openai"), lambda: keep(url="http://127.0.0.1:9/v1")])
def test_a_key_stays_in_the_machines_store_until_it_is_forgotten_or_its_address_changes(drop):
    keyring.set_keyring(store := Store())
    keep(key=KEY)
    keep()
    assert KEY not in keys_file().read_text()
    assert user_environment()["OPENAI_API_KEY"] == KEY

    drop()

    assert store == {}
    assert "OPENAI_API_KEY" not in user_environment()


@pytest.mark.parametrize("backend", [fail, null])
def test_with_no_store_a_key_goes_to_the_file(backend):
    keyring.set_keyring(backend.Keyring())
    keep(key=KEY)
    assert KEY in keys_file().read_text()
    assert user_environment()["OPENAI_API_KEY"] == KEY


def test_a_store_that_is_out_of_reach_asks_for_the_key_and_loses_none():
    keyring.set_keyring(store := Store())
    keep(key=KEY)
    keyring.set_keyring(fail.Keyring())

    with pytest.raises(BadInput, match="needs a key"):
        keep()
    keep_model(ModelChoice(executor="anthropic:claude", key="another-key"))

    keyring.set_keyring(store)
    assert (user_environment()["OPENAI_API_KEY"], user_environment()["ANTHROPIC_API_KEY"]) == (KEY, "another-key")


def test_the_address_on_show_is_the_variables_without_its_secrets(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://me:secret@127.0.0.1:9/v1?key=secret")

    shown = {provider.name: provider.default_url for provider in forget_key("openai").providers}

    assert shown["anthropic"] == "http://127.0.0.1:9/v1"
