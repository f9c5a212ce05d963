"""The check of claims, as the stages of a study set it up."""

from dataclasses import replace

from arc_jupyter.assurance.claim_check import ClaimCheck, ClaimContext
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.assurance.claims.objections import judge_parts
from arc_jupyter.assurance.submission import Code
from arc_jupyter.errors import reject_if
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.pipeline.paper_inputs import PaperInputs
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import QualityReport
from arc_jupyter.schema.writing import Draft

# Findings and a narrative are left out: a number that was typed there is no more traceable for it.
_GIVEN = ("topic", "hypotheses", "plan", "design", "settings", "tests", "run")


def code_of(paper_inputs: PaperInputs) -> Code:
    evidence = paper_inputs.evidence
    own = users_code(paper_inputs.ctx.settings).files if evidence else []
    return Code(evidence.project.files if evidence and evidence.project else own, {file.path for file in own})


def claim_check(paper_inputs: PaperInputs) -> ClaimCheck:
    ctx = paper_inputs.ctx
    given = {name: item for name, item in paper_inputs.material.items() if name in _GIVEN}
    grounds = ClaimContext(ctx.root, paper_inputs.exhibits, code_of(paper_inputs), given)
    return ClaimCheck(
        paper_inputs.asker, ctx.settings, paper_inputs.registry, paper_inputs.sources.cards, grounds, ctx.own_sentences
    )


def edited_draft(paper_inputs: PaperInputs, manuscript: Manuscript, current: Draft) -> Draft:
    """A person's edit is saved with no model, and its new sentences are read by the next stage that checks claims."""
    parts, before = parts_of(manuscript, paper_inputs.registry), parts_of(current.manuscript, paper_inputs.registry)
    sources = replace(paper_inputs.sources, exhibits=[*manuscript.tables, *manuscript.figures])
    changed = [part for part in parts if part not in before]
    reject_if([problem for part in changed for problem in sources.examine(part.heading, part.text)[1]])
    reject_if(claim_check(paper_inputs).untraceable(parts, before))
    checked = judge_parts(parts, current.readings, paper_inputs.registry)
    return Draft(manuscript=manuscript, findings=checked.findings, readings=checked.readings)


def stored_readings(draft: Draft, gate: QualityReport | None) -> list[Reading]:
    return [*draft.readings, *(gate.readings if gate else ())]
