"""Replies for the memory skills."""


def add_a_sentence(material):
    last = material["skill"].strip().splitlines()[-1]
    return {"find": last, "replace": f"{last}\nFill in each field of the reply.", "rationale": "Fields were missing."}


ANSWERS = {
    "ban-screening": {"repeats": []},
    "meta-patch": add_a_sentence,
    "meta-review": {"grounds": "Small, general and supported by the log.", "weakens_checks": False, "score": 8},
}
