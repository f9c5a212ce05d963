"""A scripted reader. It translates two forms of sentence, and sets every other numeral aside."""

import re

SENTENCE = re.compile(r"\[(\d+)\] (.*?)(?= \[\d+\] |$)", re.MULTILINE)
MEAN = re.compile(r"The mean (.+?) of (.+?)(?: on (.+?))? is (-?[\d.]*\d(?:e-?\d+)?)(%?)")
BEATS = re.compile(r"(\w+) has a higher (\w+) than (\w+)")
OWN_RESULT = re.compile(r"\d%|\d\.\d\d|percent")


def passages(material):
    found = {int(number): text for number, text in SENTENCE.findall(material["text"])}
    # A lone "[3]" has been decoded as a list.
    only = re.findall(r"^\[(\d+)\]", str(material.get("only", "")), re.MULTILINE)
    return {number: text for number, text in found.items() if not only or str(number) in only}


def mean_of(material, metric, condition, dataset=None):
    """With no dataset named, a list of the means on the first few."""
    names = {label.lower(): name for name, label in re.findall(r'^(.+?): "(.*?)"', material.get("notes", ""), re.M)}
    given = {"metric": metric, "condition": condition, "dataset": dataset}
    where = " AND ".join(f"{role} ILIKE '{names.get(label.lower(), label)}'" for role, label in given.items() if label)
    return f"FROM summaries WHERE {where}"


def reading(material):
    reply = {"values": [], "statements": [], "aside": []}
    for at, text in passages(material).items():
        if mean := MEAN.search(text):
            sql = f"SELECT list({100 if mean[5] else 1} * mean)[:4] {mean_of(material, *mean.groups()[:3])}"
            reply["values"].append({"at": at, "printed": [mean[4] + mean[5]], "sql": sql})
        if beats := BEATS.search(text):
            first, second = (f"(SELECT avg(mean) {mean_of(material, beats[2], beats[side])})" for side in (1, 3))
            reply["statements"].append({"at": at, "quote": beats[0], "sql": f"SELECT {first} > {second}"})
        if re.search(r"\d|percent", text):
            is_result = OWN_RESULT.search(text) and not re.search("target|propose", text)
            reason = "other_work" if "[cited]" in text else "no_data" if is_result else "given"
            reply["aside"].append({"at": at, "reason": reason})
    return reply


ANSWERS = {"claim-reading": reading, "claim-opinion": lambda material: {"faults": [], "sound": material["check"]}}
