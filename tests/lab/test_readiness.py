from arc_jupyter.server.messages import Outlook
from arc_jupyter.server.root import Root
from arc_jupyter.server.settings import readiness


def test_an_unknown_price_and_a_missing_sandbox_are_named_before_a_study_is_made(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    monkeypatch.setenv("ARC_SANDBOX", "bubblewrap")
    monkeypatch.setenv("PATH", str(tmp_path))

    price, sandbox = readiness(Root(tmp_path), Outlook(executor="openai:unlisted")).missing

    assert "The price of openai:unlisted is not known" in price
    assert "bubblewrap" in sandbox.lower()
    assert list(tmp_path.iterdir()) == []
