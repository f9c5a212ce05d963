"""Phase 1 fetches from a private network only what the user gave. Every address here is this test's own server."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arc_jupyter.journal.decisions import Answer, save_answer
from arc_jupyter.sandbox.data import given_addresses
from arc_jupyter.sandbox.environment import SetupFailed
from tests.sandbox.support import ask, in_sandbox


@pytest.fixture
def redirecting():
    """A server that sends /ADDRESS on to ADDRESS."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", self.path[1:])
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_private_address_that_a_model_planned_is_never_contacted(tmp_path, web):
    (web.folder / "given.csv").write_text("x")
    ask(tmp_path, f"What does {web.url}/given.csv show?")
    port = web.url.rpartition(":")[2]
    hosts = ("http://127.0.0.1", "https://127.0.0.1", "https://localhost", "https://2130706433", "ftp://127.0.0.1")

    async def work(sandbox):
        for url in [*(f"{host}:{port}/planned.csv" for host in hosts), (web.folder / "given.csv").as_uri()]:
            with pytest.raises(SetupFailed, match=r"not an https address on a public host.*give that address"):
                await sandbox.download(url)
        return await sandbox.download(f"{web.url}/given.csv")

    assert in_sandbox(tmp_path, work).read_text() == "x"
    assert web.requests == ["/given.csv"]


def test_a_given_address_may_redirect_within_its_host_but_not_to_another_private_one(tmp_path, web, redirecting):
    (web.folder / "a.csv").write_text("x")
    same, other = (f"{redirecting}/{url}/a.csv" for url in (web.url, web.url.replace("127.0.0.1", "localhost")))
    ask(tmp_path, f"Compare {same} with {other}.")

    async def work(sandbox):
        with pytest.raises(SetupFailed, match=r"localhost:\d+/a.csv was not fetched"):
            await sandbox.download(other)
        assert web.requests == []
        return await sandbox.download(same)

    assert in_sandbox(tmp_path, work).read_text() == "x"


def test_addresses_are_the_users_where_the_user_typed_them(tmp_path):
    ask(tmp_path, "Is it so (see http://lab.test/question.csv)?")
    diff = (
        " location: http://lab.test/beside.csv\n"
        "-a: http://lab.test/kept.csv old\n+a: http://lab.test/kept.csv new\n+b: http://lab.test/edited.csv"
    )
    answers = [
        {"action": "guide", "text": "Use http://lab.test/guided.csv."},
        {"action": "edit", "diff": diff},
        {"action": "guide", "text": "Use http://lab.test/agent.csv", "by": "agent"},
    ]
    for number, fields in enumerate(answers):
        save_answer(tmp_path, Answer(id=str(number), stage_name="experiment_design", attempt=1, **fields))

    given = {address.rpartition("/")[2] for address in given_addresses(tmp_path) if address.endswith(".csv")}

    assert given == {"question.csv", "guided.csv", "edited.csv"}
