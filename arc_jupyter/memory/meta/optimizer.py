"""Having the executor draft a patch for a troubled skill, the reviewer score it, and a trial show that it helps."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from arc_jupyter.errors import ReplayStopped, StageFailed, Unacceptable
from arc_jupyter.journal.files import digest, write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.memory.meta.proposals import PASSING_SCORE, Proposals, is_protected, objection, refusal, skill_text
from arc_jupyter.memory.meta.signals import PastCall, past_calls
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.provider import Provider, Request
from arc_jupyter.models.specs import is_cross_family
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.calls import Reply
from arc_jupyter.schema.memory import PassCounts, SkillProposal, SkillTrial, Trouble
from arc_jupyter.skills.loader import SkillLibrary

_MOST_PROPOSALS = 3
_MOST_WRONG, _MOST_RIGHT = 4, 2


@dataclass(frozen=True)
class HeldQuestion:
    """As a stage puts it to `Asker.ask`."""

    material: Mapping[str, object]
    terms: Mapping[str, Any]
    """The reply's type, the check and any pictures."""
    scrub: Callable[[str], str]
    """Takes out the secrets of the study that asked."""


AskAgain = Callable[[PastCall], AbstractAsyncContextManager[HeldQuestion | None]]


class SkillPatch(Record):
    find: str = Field(min_length=1)
    """A passage that occurs exactly once in the skill."""
    replace: str
    rationale: Text
    """Which logged evidence it answers, and how."""


class PatchReview(Record):
    grounds: Text
    weakens_checks: bool
    score: int = Field(ge=1, le=10)


def patchable_troubles(store: Proposals, found: Sequence[Trouble]) -> list[Trouble]:
    """The worst few among skills that may be patched, have no patch waiting, and have had none on this evidence."""
    settled = {proposal.before for proposal in store.all() if proposal.state == "proposed" or proposal.trouble in found}
    troubles = []
    for trouble in found:
        # A journal may name a skill that only its own project has.
        if any((folder / trouble.skill / "SKILL.md").is_file() for folder in store.skills.folders):
            skill = store.skills.get(trouble.skill)
            if not is_protected(skill) and skill_text(skill) not in settled:
                troubles.append(trouble)
    return troubles[:_MOST_PROPOSALS]


async def propose_patch(
    store: Proposals, trouble: Trouble, studies: Sequence[Path], journals: Path, provider: Provider, ask_again: AskAgain
) -> SkillProposal:
    """Store a scored and tried proposal. No skill changes until a person approves it."""
    skill = store.skills.get(trouble.skill)
    before = skill_text(skill)
    folder = journals / digest(trouble, before)[:16]
    # The gate's own prompts are always the bundled ones.
    asker = Asker(Journal(folder, "meta/1"), provider)

    def check(patch: SkillPatch) -> None:
        if (count := before.count(patch.find)) != 1:
            raise Unacceptable(f"`find` occurs {count} times in the skill.", "Copy a passage that occurs once.")
        if reason := refusal(skill, before, before.replace(patch.find, patch.replace)):
            raise Unacceptable(f"The patch is refused. {reason}")

    material = {"skill": before, "trouble": trouble.model_dump(exclude={"studies"})}
    patch = await asker.ask("patch", "meta-patch", material, returns=SkillPatch, check=check)
    review = await asker.ask(
        "review", "meta-review", {**material, "patch": patch}, returns=PatchReview, role="reviewer"
    )
    score = 1 if review.weakens_checks else review.score
    after, trial = before.replace(patch.find, patch.replace), None
    if score >= PASSING_SCORE:
        calls = past_calls(studies, trouble.skill)
        trial = await PatchTrial(folder, trouble.skill, provider, ask_again).run(before, after, calls)
    proposal = SkillProposal(
        trouble=trouble,
        before=before,
        after=after,
        rationale=patch.rationale,
        score=score,
        review=review.grounds,
        caveat=_caveat(*asker.answered_by["executor"], *asker.answered_by["reviewer"]),
        trial=trial,
        state="proposed",
    )
    return store.add(proposal.model_copy(update={"state": "declined"}) if objection(proposal) else proposal)


def _caveat(author: str, reviewer: str) -> str:
    if is_cross_family([reviewer], [author]):
        return ""
    return f"Not a cross-family score: {author} wrote the patch and {reviewer} scored it."


class _Outcome(Record):
    passed: tuple[bool, bool] | None
    """With the old text and with the new; None if code cannot judge this question any more."""


@dataclass(frozen=True)
class _FirstReplyOnly:
    provider: Provider
    step: str
    scrub: Callable[[str], str]

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        if request.step != self.step:
            raise StageFailed("The first reply was turned down.")
        messages = [message.model_copy(update={"text": self.scrub(message.text)}) for message in request.messages]
        return await self.provider.complete(replace(request, messages=messages), on_text)


@dataclass(frozen=True)
class PatchTrial:
    """The old and the new text of a skill on past questions. Each step's own checks judge the first reply."""

    folder: Path
    skill: str
    provider: Provider
    ask_again: AskAgain

    async def run(self, before: str, after: str, calls: Sequence[PastCall]) -> SkillTrial:
        for version, text in (("old", before), ("new", after)):
            write_whole(self.folder / version / self.skill / "SKILL.md", text)
        return SkillTrial(
            went_wrong=await self._count([call for call in calls if call.went_wrong], _MOST_WRONG),
            went_right=await self._count([call for call in calls if not call.went_wrong], _MOST_RIGHT),
        )

    async def _count(self, calls: Sequence[PastCall], most: int) -> PassCounts:
        passed: list[tuple[bool, bool]] = []
        for call in calls:
            if len(passed) < most and (both := (await self._outcome(call)).passed):
                passed.append(both)
        return PassCounts(tried=len(passed), old=sum(old for old, _ in passed), new=sum(new for _, new in passed))

    async def _outcome(self, call: PastCall) -> _Outcome:
        name = digest(str(call.study), call.step)[:12]

        async def try_both() -> _Outcome:
            async with self.ask_again(call) as question:
                if question is None:
                    return _Outcome(passed=None)
                try:
                    old, new = [await self._passes(version, name, question) for version in ("old", "new")]
                except ReplayStopped:  # the check itself asks a model
                    return _Outcome(passed=None)
                return _Outcome(passed=(old, new))

        return await Journal(self.folder).step(f"outcome/{name}", "local", try_both, _Outcome)

    async def _passes(self, version: str, name: str, question: HeldQuestion) -> bool:
        # Step names reach no model, so the reply cannot depend on knowing which text is the new one.
        journal = Journal(self.folder / version, f"meta/{version}")
        provider = _FirstReplyOnly(self.provider, journal.full_name(name), question.scrub)
        asker = Asker(journal, provider, SkillLibrary((journal.folder,)))
        try:
            await asker.ask(name, self.skill, question.material, **question.terms)
        except StageFailed:
            return False
        return True
