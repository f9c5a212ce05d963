"""The cascade's first stage: whether the experiment measured what it reports."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from arc_jupyter.assurance.records import Audit, Blocked, require_scope
from arc_jupyter.assurance.submission import MOST_CODE, Submission, is_quoted, listing
from arc_jupyter.errors import reject_if
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.evidence import SourceFile
from arc_jupyter.schema.review import AuditFinding, AuditRecord
from arc_jupyter.settings import Settings

_TRUTH = re.compile(r"y_?(?:true|test|val|gold)|(?:true|gold|test)_(?:y|labels?|targets?)|ground_?truth|gt")
_PREDICTING = {"predict", "predict_proba", "fit_predict", "generate"}
_NEAR_PERFECT = 0.999


class CodeLine(Record):
    file: Text
    line: int
    code: Text
    """Copied from that line."""


class Breach(Record):
    kind: Literal["fake_ground_truth", "self_normalised", "phantom_result", "failure_as_success", "leak", "dead_metric"]
    at: CodeLine
    explanation: Text
    metric: str = ""
    """Empty if it affects them all."""


class Breaches(Record):
    breaches: list[Breach]


def code_for_audit(settings: Settings, submission: Submission) -> list[SourceFile]:
    require_scope(settings, "code")
    files = submission.code.shareable(settings)
    if submission.code.own and not any(file.path in submission.code.own for file in files):
        raise Blocked("Your code goes to a remote reviewer only with share_code.", "no_consent")
    if sum(len(file.text) for file in files if file.path.endswith(".py")) > MOST_CODE:
        raise Blocked(f"The code is over {MOST_CODE:,} characters, more than a reviewer is sent.", "too_long")
    return files


def misquoted(at: CodeLine, files: Sequence[SourceFile]) -> Iterator[str]:
    """A statement may run over several lines, so the quotation need only start near the one named."""
    lines = next((file.text.split("\n") for file in files if file.path == at.file), [])
    nearby = "\n".join(lines[max(at.line - 2, 0) : at.line + 2 + at.code.count("\n")])
    if not is_quoted(at.code, nearby):
        yield f"{at.file}, line {at.line} does not read {at.code!r}."


def integrity_inputs(submission: Submission) -> dict[str, str]:
    return submission.hashes("results", "code")


async def audit_integrity(
    asker: Asker | None, settings: Settings, submission: Submission, unfinished: Sequence[str] = ()
) -> AuditRecord:
    """`unfinished` names the trials that gave no measurement."""
    audit = Audit("integrity", integrity_inputs(submission), asker)
    if (registry := submission.registry) is None:
        return audit.not_applicable("The paper has no experiments.")
    metrics = registry.trials.metrics if registry.trials else []
    audit.findings += _in_results(registry.trials, unfinished) if registry.trials else []
    audit.findings += _in_code(submission.code.files, metrics)
    if not submission.code.files:
        message = "The results were imported without the code that made them, which therefore was not audited."
        audit.findings.append(AuditFinding(effect="warn", kind="no_code", message=message))
    if settings.effort == "lite" or not submission.code.files:
        return audit.record()

    async def read() -> None:
        files = code_for_audit(settings, submission)

        def check(reply: Breaches) -> None:
            reject_if([problem for breach in reply.breaches for problem in misquoted(breach.at, files)])

        # Every breach shows in the code, so the values, which can be several times as long, are left out.
        material = {
            "code": listing(files),
            "metrics": metrics,
            "configuration": submission.results.get("configuration"),
        }
        for breach in (await audit.ask("integrity-audit", material, Breaches, check)).breaches:
            audit.findings.append(
                AuditFinding(
                    effect="warn" if breach.kind == "dead_metric" else "fail",
                    kind=breach.kind,
                    message=breach.explanation,
                    place=f"{breach.at.file}:{breach.at.line}",
                    quote=breach.at.code,
                    metric=breach.metric if breach.metric in metrics else "",
                    by="model",
                )
            )

    return await audit.conclude(read)


def _in_results(trials: Trials, unfinished: Sequence[str]) -> Iterator[AuditFinding]:
    if unfinished:
        message = f"{len(unfinished)} trials gave no measurement, such as {unfinished[0]}."
        yield AuditFinding(effect="warn", kind="unfinished_runs", message=message)
    if trials.seed_count < 2 and not trials.plan.deterministic:
        yield AuditFinding(effect="warn", kind="single_run", message="Each condition was run once.")
    for name in trials.metrics:
        metric = trials.metric(name)
        means = (mean for dataset in trials.datasets for mean in trials.means(dataset, name).values())
        if metric.unit_scale and metric.direction == "maximize" and max(means, default=0) >= _NEAR_PERFECT:
            message = f"A mean {metric.label} is all but perfect, which a leak would also explain."
            yield AuditFinding(effect="warn", kind="near_perfect", message=message, metric=name)


def _in_code(files: Sequence[SourceFile], metrics: Collection[str]) -> Iterator[AuditFinding]:
    named = {word for file in files for word in re.findall(r"(?<!def )\b\w+", file.text)}
    for file in files:
        if not file.path.endswith(".py"):
            continue
        try:
            tree = ast.parse(file.text)
        except SyntaxError as error:
            place = f"{file.path}:{error.lineno}"
            yield AuditFinding(effect="warn", kind="unreadable", message="It is not valid Python.", place=place)
            continue
        for kind, line, metric, message in (*_breaches(tree, metrics), *_dead_metrics(tree, metrics, named)):
            yield AuditFinding(
                effect="warn" if kind == "dead_metric" else "fail",
                kind=kind,
                message=message,
                place=f"{file.path}:{line}",
                metric=metric,
            )


def _bindings(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each value that is given a name, by an assignment or as an entry of a mapping."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name) | ast.Subscript(slice=ast.Constant(value=str(name)))]):
                yield name, node.value
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                yield from ((str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant))


def _called(node: ast.AST) -> str:
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def _is_self_scaled(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(op=ast.Div(), right=ast.Call() as peak) if _called(peak) == "max" and len(peak.args) < 2:
            return bool(re.search(r"pred|output|score", ast.unparse(peak)))
    return False


def _breaches(tree: ast.Module, metrics: Collection[str]) -> Iterator[tuple[str, int, str, str]]:
    for name, value in _bindings(tree):
        if _TRUTH.fullmatch(name.lower()) and _called(value) in _PREDICTING:
            yield "fake_ground_truth", value.lineno, "", f"The ground truth {name} is a model's own output."
        if name in metrics and any(map(_is_self_scaled, ast.walk(value))):
            yield "self_normalised", value.lineno, name, f"{name} is scaled by the model's own highest output."
        if name in metrics and any(_called(node) == "nan_to_num" for node in ast.walk(value)):
            yield "failure_as_success", value.lineno, name, f"A {name} that is not a number is reported as one."
    for handler in (node for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)):
        for name, value in _bindings(handler):
            if name in metrics and isinstance(value, ast.Constant) and isinstance(value.value, int | float):
                yield "failure_as_success", value.lineno, name, f"A crash is reported as a {name} of {value.value}."


def _dead_metrics(tree: ast.Module, metrics: Collection[str], named: set[str]) -> Iterator[tuple[str, int, str, str]]:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name not in named and not node.name.startswith("test"):
            for metric in (metric for metric in metrics if f"_{metric.lower()}_" in f"_{node.name.lower()}_"):
                yield "dead_metric", node.lineno, metric, f"Nothing calls {node.name}."
