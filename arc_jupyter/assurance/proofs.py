"""The proof checker. A reviewer reads the proofs; only a script can verify a counterexample."""

import inspect
import json
import re
from collections.abc import Awaitable, Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import Field

from arc_jupyter.assurance import exact_search
from arc_jupyter.assurance.records import Audit, Blocked
from arc_jupyter.assurance.submission import Submission, is_quoted
from arc_jupyter.errors import ArcError, reject_if
from arc_jupyter.models.asker import Asker
from arc_jupyter.sandbox.backend import Finished
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.review import AuditFinding, AuditRecord

RunScript = Callable[[str, float], Awaitable[Finished]]
"""Such as `Sandbox.run_script`."""

_SEARCH_SECONDS = 30
# By status: the severity in a main result, and in a side result.
_SEVERITY = {
    "false": ("fatal", "critical"),
    "unproved": ("critical", "major"),
    "needs_assumptions": ("major", "minor"),
    "unclear": ("minor", "minor"),
}
_KIND = "(?:Theorem|Lemma|Proposition|Corollary)"
_NUMBER = r"[A-Z]?[\d.]*\d"
_STATEMENT = re.compile(
    r"\\begin\{(?:theorem|thm|lemma|lem|proposition|prop|corollary|cor)\*?\}"
    r"(?:\s*(?:\[[^\]]{0,200}\]\s*)?\\label\{(?P<label>[^}]{1,200})\})?"
    rf"|^[#>*_ \d.]*(?P<title>{_KIND}(?: {_NUMBER})?)[*_]* ?(?:[.:(](?!\d)|$)",
    re.MULTILINE,
)
_NAME = rf"(?:(?:{_KIND}[ ~])?\\(?:auto|[cC])?ref\{{([^}}]{{1,200}})\}}|({_KIND} {_NUMBER})(?!\.?\d))"
_PROOF = re.compile(rf"(?:\\begin\{{proof\}}(?:\[Proof)?|^[#>*_ \d.]*Proof\b)(?: of {_NAME})?", re.MULTILINE)
_END = re.compile(r"\\end\{proof\}|\\(?:qed|square|blacksquare)\b|[∎□■]|\bQED\b|^#", re.MULTILINE)
# A proof may also point ahead to where its result is needed, or use another paper's "Lemma 1 of [3]".
_USE = re.compile(
    rf"\b(?i:by|from|using|via|apply|applying|invoking)\s{_NAME}(?!\s(?:of|in)\b)"
    rf"|{_NAME}\s(?:gives|implies|yields|shows)\b"
)


class Issue(Record):
    statement: Text
    quote: Text
    status: Literal["false", "unproved", "needs_assumptions", "unclear"]
    main_result: bool
    explanation: Text
    repair: str = ""
    """The derivation, stronger assumption or weaker conclusion that would save it."""


class Variable(Record):
    name: str = Field(pattern=r"^[A-Za-z]\w*$")
    values: list[str] = Field(min_length=1)
    """Integers or fractions, such as "-1/2"."""


class Search(Record):
    statement: Text
    variables: list[Variable] = Field(min_length=1)
    assumptions: Text
    conclusion: Text


class ProofReading(Record):
    issues: list[Issue]
    searches: list[Search] = Field(max_length=8)


def _syntax_problems(search: Search) -> list[str]:
    try:
        exact_search.compiled(search.assumptions)
        exact_search.compiled(search.conclusion)
    except SyntaxError as error:
        return [f"The search for {search.statement} cannot run: {error.msg}."]
    return []


async def _search(run_script: RunScript, search: Search) -> AuditFinding | str:
    """A finding, or a line for the log of searches that found nothing."""
    variables = {variable.name: variable.values for variable in search.variables}
    question = json.dumps({"variables": variables, "assumptions": search.assumptions, "conclusion": search.conclusion})
    try:
        finished = await run_script(f"{inspect.getsource(exact_search)}\nreport({question!r})\n", _SEARCH_SECONDS)
    except ArcError as error:
        raise Blocked(f"No counterexample search could run. {error.message}", "no_sandbox") from error
    if finished.exit_code:
        message = f"The counterexample search did not finish: {finished.output[-200:].strip()}"
        return AuditFinding(effect="warn", kind="search_failed", message=message, place=search.statement)
    found = json.loads(finished.output.strip().splitlines()[-1])
    if not found["counterexample"]:
        return f"{search.statement}: no counterexample among {found['tried']} candidates, which proves nothing."
    message = f"At {found['counterexample']}, exactly, `{search.assumptions}` holds and `{search.conclusion}` does not."
    return AuditFinding(effect="fail", kind="verified_counterexample", message=message, place=search.statement)


async def check_proofs(asker: Asker, submission: Submission, run_script: RunScript) -> AuditRecord:
    audit = Audit("proof", submission.hashes("paper"), asker)
    if not count_statements(submission.printed):
        return audit.not_applicable("The paper states no theorem or lemma.")
    if cycle := dependency_cycle(submission.printed):
        # Only a warning: code cannot tell a circle from a joint induction.
        message = f"Each of these is proved from the next: {', '.join(cycle)}."
        audit.findings.append(AuditFinding(effect="warn", kind="dependency_cycle", message=message, place=cycle[0]))
    log: list[str] = []

    def check(reply: ProofReading) -> None:
        invented = [issue.quote for issue in reply.issues if not is_quoted(issue.quote, submission.printed)]
        problems = [f"The paper does not hold the words {quote!r}." for quote in invented]
        reject_if(problems + [problem for search in reply.searches for problem in _syntax_problems(search)])

    async def read() -> None:
        reading = await audit.ask("proof-check", {"paper": submission.printed}, ProofReading, check)
        for issue in reading.issues:
            severity = _SEVERITY[issue.status][not issue.main_result]
            audit.findings.append(
                AuditFinding(
                    effect="fail" if severity in ("fatal", "critical") else "warn",
                    kind=severity,
                    message=f"The reviewer finds it {issue.status}: {issue.explanation} {issue.repair}".strip(),
                    place=issue.statement,
                    quote=issue.quote,
                    by="model",
                )
            )
        for search in reading.searches:
            if isinstance(outcome := await _search(run_script, search), str):
                log.append(outcome)
            else:
                audit.findings.append(outcome)

    record = await audit.conclude(read)
    return record.model_copy(update={"summary": " ".join([record.summary, *log])})


def unrepaired(record: AuditRecord | None) -> str:
    """For the researcher, once the repairs are spent; empty if no proof fails."""
    faults = [str(finding) for finding in (record.findings if record else []) if finding.effect == "fail"]
    if not faults:
        return ""
    return (
        f"These faults in proofs were not repaired. {' '.join(faults)} "
        "Strengthen the assumptions, weaken the conclusions, or state them as conjectures."
    )


def count_statements(text: str) -> int:
    return len(_STATEMENT.findall(text))


def _named(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()), "")


def _proofs(text: str) -> Iterator[tuple[str, str]]:
    """What each proof proves, which is the last statement unless it names another, and its text."""
    marks = sorted([*_STATEMENT.finditer(text), *_PROOF.finditer(text)], key=re.Match.start)
    stated = ""
    for mark, end in zip(marks, [*map(re.Match.start, marks), len(text)][1:], strict=True):
        if mark.re is _STATEMENT:
            stated = _named(mark)
        else:
            yield _named(mark) or stated, _END.split(text[mark.end() : end], maxsplit=1)[0]


def dependency_cycle(text: str) -> list[str]:
    """Statements of which each is proved from the next, and the last is the first; empty if there are none."""
    uses: TopologicalSorter[str] = TopologicalSorter()
    for proved, proof in _proofs(text):
        # Induction uses the statement itself.
        uses.add(proved, *(name for name in map(_named, _USE.finditer(proof)) if name != proved))
    try:
        uses.prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
