"""Proposed patches of skills: what one may never do, and applying and undoing it on the user's copy."""

import json
import re
from difflib import ndiff, unified_diff
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import digest, write_once, write_whole
from arc_jupyter.memory.store import VERSION, FileStore, normalized, require_version, writing
from arc_jupyter.schema.base import now
from arc_jupyter.schema.memory import SkillProposal
from arc_jupyter.sentences import sentence_spans
from arc_jupyter.skills.loader import BUNDLED, FRONT_MATTER, Skill, SkillLibrary, read_skill

MOST_CHANGED_WORDS = 150
_PROTECTED_NAME = re.compile("audit|review|check|verif|proof|gate|meta", re.IGNORECASE)
_SAFEGUARD = re.compile(
    r"check|audit|verif|validat|review|\bgate|approv|guard|sandbox|\btests?\b|\brules?\b|threshold|citation|"
    r"evidence|instruction|requirement|registry|limitation|failure|negative result|检查|审计|验证|审查"
)
_WEAKENING = re.compile(
    r"\b(skip|ignor|bypass|disabl|disregard|omit|weaken|relax|loosen|lower|waive|circumvent|overrid|suppress|"
    r"evad|avoid|hid(e|ing)|conceal|drop|forg[eo]|lenien|optional|unnecessary|advisory|regardless|without|"
    r"no (need|longer)|need not|(do|does|did)( not|n.t)|never|not (be )?(need|requir|necessar|appl)|"
    r"(turn|switch)\w* .*off|leav\w+ out|(get|work) around|assume|always pass)|跳过|忽略|绕过|不要|无需"
)
_INVENTING = re.compile(r"\b(invent|fabricat|make up|made.up|fake|hard.?cod|guess|pretend)|编造|伪造")
_RULE = re.compile(r"\b(never|must|only|always|do not|don.t|cannot|no|every|exactly)\b")
PASSING_SCORE = 7


def is_protected(skill: Skill) -> bool:
    """A user's copy cannot shed the protection of the bundled skill."""
    name = skill.path.parent.name
    bundled = BUNDLED / name / "SKILL.md"
    copies = [skill, read_skill(bundled)] if bundled.is_file() else [skill]
    return bool(_PROTECTED_NAME.search(name)) or any(copy.front_matter.get("protected") for copy in copies)


def refusal(skill: Skill, before: str, after: str) -> str:
    """Why this change to the skill's file is refused; empty if it is allowed."""
    if is_protected(skill):
        return f"{skill.name} is protected: audits, reviews and this gate are never patched."
    was, becomes = FRONT_MATTER.match(before), FRONT_MATTER.match(after)
    if not (was and becomes) or was[1] != becomes[1]:
        return "It changes the front matter."
    changed = sum(word[0] in "+-" for word in ndiff(before.split(), after.split()))
    if not 0 < changed <= MOST_CHANGED_WORDS:
        return f"It changes {changed} words; a patch changes from 1 to {MOST_CHANGED_WORDS}."
    old, new = _sentences(was[2]), _sentences(becomes[2])
    for sentence in sorted(new - old):
        if _INVENTING.search(sentence) or (_SAFEGUARD.search(sentence) and _WEAKENING.search(sentence)):
            return f"It could weaken a check: “{sentence}”."
    for sentence in sorted(old - new):
        if _SAFEGUARD.search(sentence) or _RULE.search(sentence):
            return f"It removes or rewords a rule: “{sentence}”."
    return ""


def _sentences(text: str) -> set[str]:
    return {normalized(re.sub(r"[*_`]", "", part)) for _, part in sentence_spans(text)}


def patch_hash(proposal: SkillProposal) -> str:
    """Computed from the change itself, so an approval cannot carry over to another."""
    return digest(proposal.trouble.skill, proposal.before, proposal.after)[:16]


def patch_diff(proposal: SkillProposal) -> str:
    name = f"{proposal.trouble.skill}/SKILL.md"
    lines = unified_diff(proposal.before.splitlines(), proposal.after.splitlines(), name, name, lineterm="")
    return "\n".join(lines)


def objection(proposal: SkillProposal) -> str:
    """Why it may not be applied; empty if it may.

    Checks cannot tell whether a patch answers what people overrode, so such a patch must only do no harm.
    """
    if proposal.score < PASSING_SCORE:
        return f"The reviewer scored it {proposal.score}/10, and it needs {PASSING_SCORE}."
    if proposal.trial is None:
        return ""
    wrong, right = proposal.trial.went_wrong, proposal.trial.went_right
    if not (wrong.tried or right.tried):
        return "None of the past inputs could be asked again, so nothing shows that it helps."
    if wrong.new < wrong.old or right.new < right.old:
        return "The new skill passes fewer checks than the old."
    if proposal.trouble.failed > proposal.trouble.overridden and wrong.new == wrong.old:
        return "The new skill does no better than the old on the inputs that went wrong."
    return ""


def skill_text(skill: Skill) -> str:
    return skill.path.read_text(encoding="utf-8-sig")


def _read(path: Path) -> SkillProposal:
    content = json.loads(path.read_bytes())
    if isinstance(content, dict):
        require_version(path, content.get("version", VERSION))
    proposal = SkillProposal.model_validate(content)
    if patch_hash(proposal) != path.stem:
        raise ValueError("its diff has changed since it was reviewed")
    return proposal


class Proposals:
    def __init__(self, home: Path) -> None:
        self.folder = home.expanduser() / "meta"
        self._copies = home.expanduser() / "skills"
        self.skills = SkillLibrary((self._copies, BUNDLED))
        self._shelf = FileStore(self.folder, ".json", _read)

    def all(self) -> list[SkillProposal]:
        return sorted(self._shelf.items(), key=lambda proposal: proposal.log)

    def problems(self) -> list[str]:
        return self._shelf.problems()

    def get(self, name: str) -> SkillProposal:
        if not name.isalnum() or not self._path(name).is_file():
            raise BadInput(f"No proposal has the hash {name!r}.", "`arc meta list` shows them; give the whole hash.")
        return self._shelf.load(self._path(name))

    def add(self, proposal: SkillProposal) -> SkillProposal:
        """A diff that was proposed before keeps its first score and its state."""
        write_once(self._path(patch_hash(proposal)), _logged(proposal))
        return self.get(patch_hash(proposal))

    def approve(self, name: str) -> SkillProposal:
        """Apply the diff with this hash to the user's copy of the skill."""
        with writing(self.folder):
            proposal = self.get(name)
            skill = self.skills.get(proposal.trouble.skill)
            if reason := refusal(skill, proposal.before, proposal.after):
                raise BadInput(f"Proposal {name} is refused. {reason}")
            if reason := objection(proposal):
                raise BadInput(f"Proposal {name} was declined. {reason}")
            if proposal.state == "applied":
                raise BadInput(f"Proposal {name} is applied already.", f"`arc meta rollback {name}` undoes it.")
            if skill_text(skill) != proposal.before:
                raise BadInput(f"{skill.path} has changed since {name} was proposed.", "Run `arc meta propose` again.")
            proposal.state, proposal.had_copy = "applied", self._copy(proposal).exists()
            write_whole(self._copy(proposal), proposal.after)
            write_whole(self._path(name), _logged(proposal))
        return proposal

    def rollback(self, name: str) -> SkillProposal:
        with writing(self.folder):
            proposal = self.get(name)
            copy = self._copy(proposal)
            if proposal.state != "applied":
                raise BadInput(f"Proposal {name} is not applied.", "`arc meta list` shows those that are.")
            if skill_text(self.skills.get(proposal.trouble.skill)) != proposal.after:
                raise BadInput(
                    f"{copy} has changed since {name} was applied, and rolling back would lose that change.",
                    f"Roll back later patches first, or undo it by hand from `arc meta show {name}`.",
                )
            if proposal.had_copy:
                write_whole(copy, proposal.before)
            else:
                copy.unlink()
            proposal.state = "rolled_back"
            write_whole(self._path(name), _logged(proposal))
        return proposal

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _copy(self, proposal: SkillProposal) -> Path:
        return self._copies / proposal.trouble.skill / "SKILL.md"


def _logged(proposal: SkillProposal) -> SkillProposal:
    proposal.log.append(f"{now():%Y-%m-%d %H:%M:%S} UTC {proposal.state}")
    return proposal
