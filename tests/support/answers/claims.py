"""A scripted reader. It translates three forms of sentence, and sets every other numeral aside."""

import re

SENTENCE = re.compile(r"\[(\d+)\] (.*?)(?= \[\d+\] |$)", re.MULTILINE)
NUMBER = r"(?P<number>-?[\d.]*\d(?:e-?\d+)?%?)"
MEANS = [
    re.compile(rf"The mean (?P<metric>.+?) of (?P<condition>.+?)(?: on (?P<dataset>.+?))? is {NUMBER}"),
    re.compile(rf"(?P<condition>\w+) reaches an? (?P<metric>\w+) of {NUMBER}"),
]
BEATS = re.compile(r"(\w+) has a (higher|lower) (\w+) than (\w+)")
OWN_RESULT = re.compile(r"\d%|\d\.\d|percent")


def passages(material):
    found = {int(number): text for number, text in SENTENCE.findall(material["text"])}
    # A lone "[3]" has been decoded as a list.
    only = re.findall(r"^\[(\d+)\]", str(material.get("only", "")), re.MULTILINE)
    return {number: text for number, text in found.items() if not only or str(number) in only}


def means_of(material, metric, condition, dataset=None):
    """A query for the mean on each dataset, in a study's tables or in a long file of results."""
    names = {label.lower(): name for name, label in re.findall(r'^(.+?): "(.*?)"', material.get("notes", ""), re.M)}
    given = {"metric": metric, "condition": condition, "dataset": dataset}
    where = " AND ".join(f"{role} ILIKE '{names.get(label.lower(), label)}'" for role, label in given.items() if label)
    if "\nsummaries" in material["tables"]:
        return f"(SELECT mean FROM summaries WHERE {where})"
    return f"(SELECT avg(value) mean FROM results WHERE {where} GROUP BY dataset)"


def reading(material):
    reply = {"values": [], "statements": [], "aside": []}
    for at, text in passages(material).items():
        for found in filter(None, (pattern.search(text) for pattern in MEANS)):
            names = found.groupdict()
            printed = names.pop("number")
            sql = f"SELECT list({100 if '%' in printed else 1} * mean)[:4] FROM {means_of(material, **names)}"
            reply["values"].append({"at": at, "printed": [printed], "sql": sql})
        if beats := BEATS.search(text):
            first, second = (f"(SELECT avg(mean) FROM {means_of(material, beats[3], beats[side])})" for side in (1, 4))
            sql = f"SELECT {first} {'>' if beats[2] == 'higher' else '<'} {second}"
            reply["statements"].append({"at": at, "quote": beats[0], "sql": sql})
        if re.search(r"\d|percent", text):
            is_result = OWN_RESULT.search(text) and not re.search("target|propose|frac", text)
            reason = "other_work" if "[cited]" in text else "no_data" if is_result else "given"
            reply["aside"].append({"at": at, "reason": reason})
    return reply


ANSWERS = {"claim-reading": reading, "claim-opinion": lambda material: {"faults": [], "sound": material["check"]}}
