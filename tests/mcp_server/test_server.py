"""The official client against `arc mcp`, over stdio."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from anyio import sleep
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from arc_jupyter import Study, wiki
from arc_jupyter.journal.location import MOST_FOLDERS
from arc_jupyter.mcp.server import StudyTools
from tests.support.model_server import serve_model
from tests.support.notebooks import save_notebook
from tests.support.scripted import ScriptedModel
from tests.support.studies import TOPIC, finished_study

RESULTS = "condition,dataset,seed,metric,value\n" + "".join(
    f"{name},iris,{seed},accuracy,{mean + (seed - 1) / 100}\n"
    for name, mean in (("ridge", 0.9), ("lasso", 0.8))
    for seed in range(3)
)


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def _ask(self, tool, arguments):
        return self._portal.call(partial(self._client.call_tool, tool, arguments))

    def call(self, tool, **arguments):
        reply = self._ask(tool, arguments)
        assert not reply.is_error, reply.content
        return reply.structured_content.get("result", reply.structured_content)

    def refusal(self, tool, **arguments):
        reply = self._ask(tool, arguments)
        assert reply.is_error
        return reply.content[0].text

    def wait(self, study, until=lambda status: status["state"] != "running"):
        while not until(status := self.call("study_status", study=study)):
            self._portal.call(sleep, 0.5)
        return status


@contextmanager
def connect(root, **variables):
    command = ["-m", "arc_jupyter", "mcp", "--root", str(root)]
    server = StdioServerParameters(command=sys.executable, args=command, env=os.environ | variables)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp") / "served"
    folder.mkdir()
    (folder / "results.csv").write_text(RESULTS)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("mcp-home")


@pytest.fixture(scope="module")
def agent(root, home):
    with connect(root, ARC_HOME=str(home), ARC_SANDBOX="none", ARC_SAVE_NOTEBOOK="0") as connected:
        yield connected


def test_an_agent_runs_a_study_answers_its_decision_and_audits_the_paper(agent, root, tmp_path):
    finished_study(tmp_path / "first").record(root / "recording")

    started = agent.call("start_study", study="runs/replay", recording="recording", mode="gate-only")
    assert started["state"] == "running"
    assert "running already" in agent.refusal("resume_study", study="runs/replay")
    decision = agent.wait("runs/replay")["decision"]
    assert agent.call("show_stage", study="runs/replay", stage=decision["stage"])["output"]["kept"]
    assert "waits for your decision" in agent.refusal("resume_study", study="runs/replay")
    agent.call("answer_decision", study="runs/replay", decision_id=decision["id"], action="approve")
    answer = json.loads((root / "runs/replay/decisions" / f"{decision['id']}.answer.json").read_text())
    assert answer["by"] == "agent"

    Study(root / "runs/replay", mode="full-auto")
    agent.call("resume_study", study="runs/replay")

    assert agent.wait("runs/replay")["state"] == "done"
    assert {"study": "runs/replay", "state": "done"}.items() <= agent.call("list_studies")[-1].items()
    assert agent.call("verify_study", study="runs/replay")["ok"]
    assert "bagged" in agent.call("read_registry", study="runs/replay")
    [value] = agent.call("resolve_results", study="runs/replay", keys=["bagged.waves.score.mean"]).values()
    assert value["value"] == Study(tmp_path / "first").registry.summary("bagged", "waves", "score").mean
    audit = agent.call("audit_paper", paper="runs/replay/paper/paper.md", results="runs/replay/results.csv")
    assert audit["passed"] and audit["unread"]

    branch = agent.call("branch_study", study="runs/replay", new="runs/branch", after="experiment_design")
    assert [stage["state"] for stage in branch["stages"]][8:10] == ["done", "pending"]
    assert "outside the served folder" in agent.refusal("branch_study", study="runs/replay", new="../new", after=9)

    source = root / "runs/replay/manuscript.md"
    source.write_text(source.read_text().replace("# Introduction\n", "# Introduction\n\nOur method is the best.\n"))
    exported = agent.call("export_paper", study="runs/replay", to=["zip"])
    assert exported["unread"] == ["Our method is the best."]
    assert (root / "runs/replay/paper/paper.zip").is_file()
    checked = agent.call("verify_study", study="runs/replay")
    assert checked["unread"] == exported["unread"] and "Every claim" in " ".join(checked["passed"])


def test_an_agent_attaches_a_notebook_and_sees_no_row_in_its_error(agent, root):
    (root / "pay.csv").write_text("owner,wage\nQuibblesworth,10\nFarthingale,30\n")
    Study(root / "attached", TOPIC, data=[root / "pay.csv"])
    load = "import csv\nrows = list(csv.DictReader(open('pay.csv')))\n"
    save_notebook(root / "own.ipynb", f"{load}register('total', sum(int(row['wage']) for row in rows))")
    save_notebook(root / "wrong.ipynb", f"{load}int(rows[0]['owner'])")

    assert agent.call("attach_notebook", study="attached", notebook="own.ipynb")["registered"] == ["total"]
    assert agent.call("resolve_results", study="attached", keys=["total"])["total"]["value"] == 40
    refusal = agent.refusal("attach_notebook", study="attached", notebook="wrong.ipynb")
    assert "ValueError" in refusal and "Quibblesworth" not in refusal


def test_an_agent_starts_the_demo_and_answers_its_first_gate(agent):
    agent.call("start_study", study="demo", recording="demo", mode="gate-only")
    first = agent.wait("demo")["decision"]
    answer = agent.call("answer_decision", study="demo", decision_id=first["id"], action="approve")
    agent.call("resume_study", study="demo")

    assert answer["by"] == "agent"
    assert agent.wait("demo")["decision"]["id"].startswith("09-")


def test_an_audit_with_no_model_says_what_it_did_not_read(agent, root):
    (root / "paper.md").write_text("Ridge reaches an accuracy of 0.90.\n\nLasso reaches an accuracy of 0.95.\n")

    audit = agent.call("audit_paper", paper="paper.md", results="results.csv")

    assert audit["unread"] == 2
    assert "ARC_EXECUTOR" in " ".join(audit["notes"])


def test_a_study_that_cannot_start_says_why(agent):
    agent.call("start_study", study="no-model", topic=TOPIC)

    assert "ARC_EXECUTOR" in agent.wait("no-model")["failure"]["message"]


def test_a_live_study_outlives_the_server_and_can_be_stopped(tmp_path):
    with serve_model(ScriptedModel()) as models:
        models.delay = 300
        with connect(tmp_path, **models.env) as agent:
            agent.call("start_study", study="live", topic=TOPIC)
        with connect(tmp_path) as agent:
            agent.wait("live", until=lambda status: status["state"] != "running" or status["progress"])
            assert agent.call("stop_study", study="live") == "Asked the study to stop."
            assert "stopped on request" in agent.wait("live")["failure"]["message"]


def test_a_search_that_meets_its_limit_says_so(tmp_path):
    for number in range(MOST_FOLDERS):
        (tmp_path / str(number)).mkdir()

    assert [row.state for row in StudyTools(tmp_path).list_studies()] == ["incomplete"]


def test_no_path_leaves_the_served_folder(agent, root):
    (root.parent / "private.tex").write_text("Ridge reaches an accuracy of 0.5.")
    (root / "link").symlink_to(root.parent)
    (root / "including.tex").write_text(r"\input{../private}")

    refusals = [
        agent.refusal("start_study", study="../new", topic=TOPIC),
        agent.refusal("start_study", study="new", topic=TOPIC, library=["../private.tex"]),
        agent.refusal("start_study", study="new", recording=str(root.parent)),
        agent.refusal("study_status", study="link"),
        agent.refusal("audit_paper", paper="link/private.tex", results="results.csv"),
        agent.refusal("audit_paper", paper="including.tex", results="results.csv"),
    ]

    assert all("outside the served folder" in refusal for refusal in refusals)
    assert not (root / "new").exists() and not (root.parent / "new").exists()


def test_the_wiki_is_searched_and_an_error_carries_its_remedy(agent, home):
    page = wiki(home=home).write("idea", "Warm restarts help", status="negative", reason="They did not.")

    assert [found["id"] for found in agent.call("search_wiki", query="restarts")] == [page]
    assert agent.call("read_wiki_page", page=page)["reason"] == "They did not."
    assert "`arc wiki search WORDS` shows ids" in agent.refusal("read_wiki_page", page="absent")


def test_an_agent_can_change_studies_only_and_cannot_pass_for_a_person(agent):
    tools = agent.tools()

    acting = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    adding = {"start_study", "branch_study", "audit_paper"}
    assert acting == adding | {"resume_study", "stop_study", "answer_decision", "attach_notebook", "export_paper"}
    assert {name for name in acting if not tools[name].annotations.destructive_hint} == adding
    assert not {"by", "sandbox", "executor"} & {key for t in tools.values() for key in t.input_schema["properties"]}
