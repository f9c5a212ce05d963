import asyncio
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from arc_jupyter.api.checks import cascade
from arc_jupyter.assurance.cascade import run_cascade
from arc_jupyter.assurance.exact_search import search
from arc_jupyter.assurance.paper_audit import audit_paper
from arc_jupyter.assurance.proofs import check_proofs
from arc_jupyter.assurance.records import objection
from arc_jupyter.assurance.reviewer import review
from arc_jupyter.assurance.submission import Code, Submission
from arc_jupyter.cli.checks import cascade as cascade_command
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.steps import Journal
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.figures import ResultTableSpec, SweepTableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.settings import load_settings
from arc_jupyter.writing.editing import edit_for_clarity
from tests.evidence.samples import SCORES, registry_of, rows
from tests.support.scripted import make_asker

FILES = {"made.py": "api_key = 'hunter2hunter2'\nMADE = 1", "mine.py": "MINE = 1", "secrets.py": "HIDDEN = 1"}
CODE = Code([SourceFile(path=path, text=text) for path, text in FILES.items()], {"mine.py"})
WORK = Submission.of_text("# Results\n\nOurs wins.", Registry(registry_of(rows(SCORES))), CODE)
REMOTE, LOCAL = "anthropic:claude-opus-4", "ollama:qwen3"


@pytest.mark.parametrize(
    ("scope", "share_code", "reviewer", "code"),
    [
        ("document", False, REMOTE, set()),
        ("document", True, REMOTE, set()),
        ("artifacts", False, REMOTE, {"MADE"}),
        ("artifacts", True, REMOTE, {"MADE"}),
        ("repository", False, REMOTE, {"MADE"}),
        ("repository", True, REMOTE, {"MADE", "MINE"}),
        ("repository", False, LOCAL, {"MADE", "MINE"}),
    ],
)
def test_a_reviewer_is_sent_only_what_scope_and_consent_allow(tmp_path, model, scope, share_code, reviewer, code):
    settings = load_settings(reviewer=reviewer, review_scope=scope, share_code=share_code)
    asker = replace(make_asker(tmp_path, model), advice={"feedback": "Be kind."})

    asyncio.run(review(asker, settings, WORK, [], step="review"))

    [call] = model.calls
    artifacts = {"results", "configuration", "code"} if scope != "document" else set()
    assert call.material.keys() == {"paper", "terms", *artifacts}
    assert call.material["paper"] == WORK.printed
    assert {mark for mark in ("MADE", "MINE", "HIDDEN", "hunter2") if mark in call.prompt} == code


@pytest.mark.parametrize("share_code", [False, True])
@pytest.mark.parametrize("scope", ["document", "artifacts", "repository"])
def test_no_audit_is_sent_your_code_without_consent_or_more_than_its_scope(tmp_path, model, scope, share_code):
    settings = load_settings(reviewer=REMOTE, review_scope=scope, share_code=share_code)

    audits = asyncio.run(run_cascade(make_asker(tmp_path, model), settings, WORK, []))

    sent, allowed = " ".join(call.prompt for call in model.calls), share_code and scope != "document"
    assert {mark for mark in ("MINE", "HIDDEN", "hunter2") if mark in sent} == ({"MINE"} if allowed else set())
    assert bool(sent) == (scope != "document")
    assert audits.get("method").state == ("PASS" if allowed else "BLOCKED")


def test_the_paper_audit_reads_captions(tmp_path, model):
    table = SweepTableSpec(id="main", caption="Base wins.", metrics=["accuracy"])
    sections = [Section(heading="Results", text="Ours leads.")]
    manuscript = Manuscript(title="T", abstract="We compare.", sections=sections, tables=[table])
    doubt = {"sentence": 3, "quote": "Base wins", "explanation": "Ours does.", "material": True, "kind": "contradicted"}
    model.once("paper-audit", {"problems": [doubt], "sound": [1, 2]})
    work = Submission.of_manuscript(manuscript, WORK.registry, tmp_path, Code())

    record = asyncio.run(audit_paper(make_asker(tmp_path, model), load_settings(), work))

    assert (record.state, record.findings[0].place) == ("FAIL", "Caption of table:main")


def test_circular_proofs_are_reported_though_the_reviewer_misses_them(tmp_path, model):
    text = "Lemma 1. A.\n\nProof. By Lemma 2.\n\nLemma 2. B.\n\nProof. By Lemma 1."

    record = asyncio.run(check_proofs(make_asker(tmp_path, model), Submission.of_text(text, None, Code()), None))

    assert (record.state, record.findings[0].kind) == ("WARN", "dependency_cycle")


def test_only_known_and_different_families_are_independent():
    assert is_cross_family(["gpt-5"], ["claude-opus-4"])
    assert not is_cross_family(["gpt-5"], ["claude-opus-4", "gpt-4o"])
    assert not is_cross_family(["relay"], ["claude-opus-4"])


def edited(folder, model, text, reply, tables=(), **options):
    paper = Manuscript(
        title="Folds", abstract="We fit.", sections=[Section(heading="Method", text=text)], tables=tables
    )
    model.once("paper-editing", reply)
    asker, examine = make_asker(folder, model), lambda _, text: (text, [])
    done = edit_for_clarity(asker, paper, text, None, examine, step="editing", most_words=50, **options)
    return asyncio.run(done).manuscript


def test_the_editor_may_cut_but_adds_no_number_and_leaves_a_persons_words(tmp_path, model):
    text = "In order to fit, we use 5 folds. After review we took 3 seeds, not 2. Mine, in my manner."
    edits = {3: "We use 6 folds.", 4: "We took 3 seeds.", 5: "Smoother.", 99: "Astray."}
    reply = {"edits": [{"sentence": number, "text": new} for number, new in edits.items()]}

    paper = edited(tmp_path, model, text, reply, typed=["Mine, in my manner."])

    assert paper.sections[0].text == "In order to fit, we use 5 folds. We took 3 seeds. Mine, in my manner."
    assert "After review" in model.asked("paper-editing")[0].material["flags"]


def test_the_editor_moves_and_drops_exhibits_and_leaves_no_mention_dangling(tmp_path, model):
    tables = [ResultTableSpec(id=name, table=name, caption="Errors.") for name in ("main", "check", "twin", "named")]
    text = "See {{table:main}}. See {{table:check}}. See {{table:twin}}. See {{table:named}}."
    edits = [{"sentence": number, "text": ""} for number in (3, 5)]
    reply = {"edits": edits, "to_supplement": ["table:check"], "drop": ["table:twin", "table:named"]}

    paper = edited(tmp_path, model, text, reply, tables)

    assert {spec.id: spec.supplement for spec in paper.tables} == {"main": False, "check": True, "named": False}
    assert paper.sections[0].text == "See {{table:main}}. See {{table:check}}. See {{table:named}}."


@pytest.mark.parametrize(("assumptions", "state"), [("x > 0", "FAIL"), ("x >= 1", "PASS")])
def test_a_script_refutes_a_false_lemma_and_passes_a_true_one(tmp_path, model, assumptions, state):
    variables = [{"name": "x", "values": ["-1", "1/2", "1", "3"]}]
    hunt = {"statement": "Lemma 1", "variables": variables, "assumptions": assumptions, "conclusion": "x**2 >= x"}
    model.once("proof-check", {"issues": [], "searches": [hunt]})
    work = Submission.of_text(f"**Lemma 1.** If ${assumptions}$ then $x^2 \\ge x$.", None, Code())

    async def check():
        async with open_sandbox(tmp_path, "proof", load_settings(sandbox="none"), Journal(tmp_path)) as sandbox:
            return await check_proofs(make_asker(tmp_path, model), work, sandbox.run_script)

    record = asyncio.run(check())

    assert record.state == state
    assert ("x = 1/2" in str(record.findings)) == (state == "FAIL")
    assert "STALE" in objection(record, Submission.of_text("Another text.", None, Code()).hashes("paper"), [])


def test_rounding_never_makes_a_counterexample():
    assert search({"x": ["1/10"]}, "True", "x + 0.2 == 0.3") == {"tried": 1, "counterexample": ""}
    assert search({"x": ["2"]}, "True", "(x ** 0.5) ** 2 == x") == {"tried": 0, "counterexample": ""}


def test_the_cascade_names_the_line_of_a_fake_ground_truth_and_caps_the_claims(tmp_path, model):
    (tmp_path / "results.csv").write_text(registry_of(rows(SCORES)).to_csv())
    (tmp_path / "paper.md").write_text("# Results\n\nOn iris, base reaches an accuracy of 0.715.\n")
    (tmp_path / "run.py").write_text("import model\ny_true = model.predict([])\n")

    audits = cascade(
        tmp_path / "paper.md", tmp_path / "results.csv", tmp_path / "out", code=tmp_path / "run.py", model=model
    )

    assert [finding.place for finding in audits.get("integrity").findings] == ["run.py:2"]
    assert [(entry.verdict, entry.confidence, entry.status) for entry in audits.ledger] == [
        ("partial", "low", "audited")
    ]
    assert "| integrity | FAIL |" in (tmp_path / "out/readiness.md").read_text()


def test_the_cascade_follows_a_latex_paper_into_its_parts_and_needs_a_model_for_its_claims(tmp_path, model):
    (tmp_path / "results.csv").write_text(registry_of(rows(SCORES)).to_csv())
    (tmp_path / "paper.tex").write_text("\\begin{document}\n\\input{found}\n\\end{document}\n")
    (tmp_path / "found.tex").write_text("\\section{Results}\nOn iris, base reaches an accuracy of $91.5\\%$.\n")
    app = typer.Typer()
    app.command()(cascade_command)

    done = CliRunner().invoke(app, [f"{tmp_path}/paper.tex", f"--results={tmp_path}/results.csv", f"--dir={tmp_path}"])

    assert done.exit_code == 1
    assert "BLOCKED numbers" in done.stdout
    numbers = cascade(tmp_path / "paper.tex", tmp_path / "results.csv", tmp_path / "out", model=model).get("numbers")
    assert (numbers.state, numbers.findings[0].place) == ("FAIL", "found.tex:2")
