"""Whether a sentence says something else of a registry reference than the reference itself does.

A reference is a real value, so it fails only where the sentence is clear, never because the grammar is unsure.
"""

from collections.abc import Sequence

from arc_jupyter.assurance.claims.claim import Claim, Reading
from arc_jupyter.assurance.claims.judge import Ruling
from arc_jupyter.assurance.claims.measurements import Measurements
from arc_jupyter.assurance.claims.sentence import Sentence
from arc_jupyter.assurance.claims.tokens import ROLES, Role
from arc_jupyter.evidence.trials.measured import Entry


def misattribution(
    claim: Claim, ruling: Ruling, sentence: Sentence | None, entry: Entry, beside: Sequence[Entry], of: Measurements
) -> str:
    """What is wrong, or nothing. `beside` are the sentence's other references."""
    if ruling.verdict != "unsupported" or ruling.reading is None or entry.statistic == "setting":
        return ""
    label = of.registry.label
    for role in ROLES:
        if said := _other_name(role, claim, sentence, entry, beside):
            own = " against ".join(map(label, _names(entry, role)))
            return f"belongs to {own}, but the text gives it for {label(said)}"
    reading = ruling.reading
    pair = {entry.condition, entry.against}
    if not entry.against or not reading.against:
        return ""
    if pair != {reading.condition, reading.against}:
        named = set(sentence.names(sentence.mentions("condition"))) if sentence else pair
        if {reading.condition, reading.against} <= named and not pair <= named and not beside:
            return f"compares {label(entry.condition)} with {label(entry.against)}, but the text names another pair"
    elif (reading.dataset, reading.metric) == (entry.dataset, entry.metric) and _is_reversed(claim, reading, entry, of):
        return "is described in the wrong direction"
    return ""


def _names(entry: Entry, role: Role) -> list[str]:
    return [name for name in (getattr(entry, role), entry.against * (role == "condition")) if name]


def _other_name(role: Role, claim: Claim, sentence: Sentence | None, entry: Entry, beside: Sequence[Entry]) -> str:
    binding, own = claim.bindings.get(role), set(_names(entry, role))
    if binding is None or not binding.stated or not own or own & {*binding.names, *binding.doubts}:
        return ""
    said = binding.names[0]
    if not said or binding.source == "attached" or sentence is None:
        return said
    index = next(index for index in sentence.numbers if sentence[index].start == claim.token.start)
    in_clause = said in sentence.names(sentence.mentions(role, sentence.clause(index)))
    # If another reference is that name's, this one may be about something that the sentence only hints at.
    return said if in_clause and not any(said in _names(other, role) for other in beside) else ""


def _is_reversed(claim: Claim, reading: Reading, entry: Entry, of: Measurements) -> bool:
    if claim.kind == "count":
        return entry.statistic in ("wins", "losses")
    value = of.value(reading)
    if value is None or of.sign(reading) is None:
        return False
    return value < 1 if claim.kind == "ratio" else claim.kind == "difference" and value < 0
