"""A benchmark topic: its manifest gives the hypotheses, and stages 9 to 14 do the work. No rubric comes here."""

import platform
from itertools import product
from typing import Any

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.figures import render_figure
from arc_jupyter.paper.markup import fill, literal
from arc_jupyter.paper.report import report_manuscript
from arc_jupyter.pipeline.contract import Process, StageContext, stage
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.pipeline.stages import analysis, design, discovery, experiments, publishing
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.discovery import Goal, Hypothesis, HypothesisDebate, Scope
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.schema.plan import Parameter
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings


class WriteUp(Draft):
    results: StoredFile
    figures: list[StoredFile]


@stage("topic_init", "Read the manifest")
async def read_goal(ctx: StageContext) -> Goal:
    scope = Scope(
        goal=ctx.topic,
        in_scope=[ctx.inputs["synthesis"]],
        limits=["The design in the brief is binding."],
        success_criteria=["Every hypothesis has a verdict, by the criterion that it states."],
    )
    return Goal(topic=ctx.topic, scope=scope, hardware=discovery.this_machine())


@stage("hypothesis_gen", "Take its hypotheses")
async def read_hypotheses(ctx: StageContext) -> HypothesisDebate:
    stated = {"rationale": "Given.", "prediction": "As stated.", "refutation": "The stated criterion is not met."}
    hypotheses = [
        Hypothesis(id=f"H{n}", statement=text, **stated) for n, text in enumerate(ctx.inputs["hypotheses"], 1)
    ]
    return HypothesisDebate(voices=[], hypotheses=hypotheses)


@stage("write_up", "Write up the findings")
async def write_up(ctx: StageContext, debate: HypothesisDebate, evidence: Evidence, analysis: Analysis) -> WriteUp:
    """Code arranges the checked findings around the model-free report, and adds no claim of its own."""
    registry, findings = Registry.load(ctx.root, evidence), analysis.findings
    manuscript = report_manuscript(registry.required_trials, evidence.flags, ctx.topic, evidence.figures)
    statements = {hypothesis.id: hypothesis.statement for hypothesis in debate.hypotheses}
    reasons = [item.reasoning for item in findings.verdicts]
    limits = [*findings.limitations, *findings.method_gaps]
    texts = dict.fromkeys([*reasons, *findings.supported_claims, *findings.disputed, *limits])
    parts = [Section(heading=f"Finding {number}", text=text) for number, text in enumerate(texts, 1) if text.strip()]
    check = PaperInputs(ctx, debate=debate, evidence=evidence, analysis=analysis).claim_check
    failed = await check.failing(parts, step="claims")
    sound = {part.text for part in parts if part.heading not in failed}
    if failed:
        ctx.note(f"{len(failed)} of the findings did not pass the check of claims, and were left out.")
    lists = {
        "Verdicts": [
            f"**{item.hypothesis}: {item.verdict}.** {item.reasoning if item.reasoning in sound else ''}".strip()
            for item in findings.verdicts
        ],
        "Findings": [text for text in findings.supported_claims if text in sound],
        "Disputed points": [text for text in findings.disputed if text in sound],
        "Limitations": [text for text in limits if text in sound],
    }
    manuscript.abstract = " ".join(lists["Findings"][:3]) or manuscript.abstract
    manuscript.sections = [
        Section(heading="Hypotheses and setup", text=_setup(evidence, statements)),
        *(section for section in manuscript.sections if section.heading != "Data"),
        *(
            Section(heading=title, text="\n".join(f"- {item}" for item in items))
            for title, items in lists.items()
            if items
        ),
    ]
    manuscript.disclosure = "A language model wrote the code and the interpretation. Code measured every result."
    return WriteUp(
        manuscript=manuscript,
        results=ctx.store("results.json", _machine_readable(registry, evidence, analysis, statements)),
        figures=[
            ctx.store(f"figures/{figure.id}.png", render_figure(figure, registry, ctx.root, "png"))
            for figure in manuscript.figures
        ],
    )


def _setup(evidence: Evidence, statements: dict[str, str]) -> str:
    """The plan in its own words."""
    plan = evidence.required_plan

    def values(parameters: list[Parameter]) -> str:
        return ", ".join(f"{parameter.name} = {parameter.value}" for parameter in parameters)

    rules = {test.hypothesis: f" Decision rule: {test.rule}" for test in plan.tests if test.rule}
    parts = {
        "Hypotheses": {name: statement + rules.get(name, "") for name, statement in statements.items()},
        "Conditions": {item.label: f"{item.description} {values(item.parameters)}" for item in plan.conditions},
        "Data": {item.label: f"{item.description} {values(item.parameters)}" for item in plan.datasets},
        "Metrics": {item.label: f"{item.description} {item.unit}" for item in plan.metrics},
        "Protocol": {
            "Settings": values(plan.parameters),
            "Seeds": f"{', '.join(map(str, plan.seeds))}. Each redraws: {plan.replication_unit}",
            "Changes": " ".join(evidence.history),
        },
    }
    return "\n\n".join(
        "\n".join(
            [
                f"### {title}\n",
                *(f"- **{literal(name)}.** {literal(text)}" for name, text in items.items() if text.strip()),
            ]
        )
        for title, items in parts.items()
    )


def _machine_readable(
    registry: Registry, evidence: Evidence, analysis: Analysis, statements: dict[str, str]
) -> dict[str, Any]:
    plan, trials = evidence.required_plan, registry.required_trials
    cells = product(trials.conditions, trials.datasets, trials.metrics)
    summaries = {".".join(cell): summary for cell in cells if (summary := registry.summary(*cell))}
    dataset = next(name for name in trials.datasets if trials.means(name, plan.primary_metric))
    headline = f"{registry.ranking(dataset, plan.primary_metric)[0]}.{dataset}.{plan.primary_metric}"
    return {
        "metric_key": headline,
        "primary_metric": summaries[headline].mean,
        "summary": fill(" ".join(analysis.findings.supported_claims), registry),
        "hypotheses": {
            item.hypothesis.lower(): {
                "statement": statements[item.hypothesis],
                "supported": item.verdict == "supported",
                "verdict": item.verdict,
                "details": f"{fill(item.reasoning, registry)} (Source: results.csv.)",
            }
            for item in analysis.findings.verdicts
        },
        "metrics": {key: summary.mean for key, summary in summaries.items()},
        "spread": {key: summary.std for key, summary in summaries.items() if summary.std is not None},
        "seeds": plan.seeds,
        "settings": trials.parameters(),
        "host": f"Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        "isolation": evidence.isolation,
        "packages": evidence.packages,
    }


def process(_settings: Settings, _inputs: dict[str, Any]) -> Process:
    stages = (
        *(read_goal, read_hypotheses, design.sweep_design),
        *(experiments.code_generation, experiments.resource_planning, experiments.experiment_run),
        *(experiments.iterative_refine, analysis.result_analysis, write_up, publishing.export_publish),
    )
    return Process("bench", stages, gates={"experiment_design": "experiment_design"})
