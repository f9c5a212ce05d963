"""Replies for the stand-alone skills, built from the form that each declares."""

from arc_jupyter.skills.loader import SkillLibrary
from arc_jupyter.skills.signatures import SkillListing, signature_of
from tests.support.answers.pipeline import first_result


def filled_form(parts, material):
    def fill(part):
        if isinstance(part, SkillListing):
            item = filled_form(part.fields, material) if part.fields else "Keep the budgets equal."
            return [item] * max(part.min, 1)
        if part.type == "paper":
            return f"[@{material['papers'][0]['key']}]"
        if part.type == "text":
            return first_result(material) if "results" in material else r"The variance is $\sigma^2 / n$."
        return part.choices[0] if part.choices else 1

    return {name: fill(part) for name, part in parts.items()}


def pages(material):
    figure = next(name for name in material["exhibits"] if name.startswith("figure:"))
    return [
        {"heading": "The question", "text": "- Advice rests on little evidence."},
        {"heading": "What was measured", "text": f"- {first_result(material)}", "exhibit": figure},
        {"heading": "Limits", "text": "- The study is small."},
    ]


def by_form(name):
    return lambda material: filled_form(signature_of(SkillLibrary().get(name)).output, material)


WITH_FORMS = (
    *("novelty-check", "ablation-plan", "derivation", "proof-writing", "grant-proposal", "resubmission"),
    *("robotics", "hardware-design", "communications"),
)
ANSWERS = {name: by_form(name) for name in WITH_FORMS} | {
    "slides": lambda material: {"title": "A comparison", "slides": pages(material)},
    "poster": lambda material: {"title": "A comparison", "takeaway": "The choice matters.", "blocks": pages(material)},
}
