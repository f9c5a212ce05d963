"""How well the citation check tells real citations from false ones, on the dev split of HALLMARK.

The valid entries are served by a loopback stand-in and cited in other ordinary spellings. That measures
matching, and is not comparable with scores against the live services.
HALLMARK: https://github.com/rpatrik96/hallmark (MIT).

    python benchmarks/citations.py [--seed N] [--misses] [dev_public.jsonl]
"""

import argparse
import asyncio
import json
import random
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from arc_jupyter.journal.steps import Journal  # noqa: E402
from arc_jupyter.literature.bibliographies import parse_bibtex  # noqa: E402
from arc_jupyter.literature.citations import check_citations  # noqa: E402
from arc_jupyter.literature.names import is_preprint  # noqa: E402
from arc_jupyter.schema.literature import CitationCheck, Paper  # noqa: E402
from arc_jupyter.settings import load_settings  # noqa: E402
from tests.support.scholarly import serve_scholarly  # noqa: E402

VENUES = {
    "ICML": ["Proceedings of the 39th International Conference on Machine Learning", "Proc. Int. Conf. Mach. Learn."],
    "ICLR": ["The Eleventh International Conference on Learning Representations", "Int. Conf. Learn. Represent."],
    "NeurIPS": ["Advances in Neural Information Processing Systems 35", "Adv. Neural Inf. Process. Syst.", "NIPS"],
    "CVPR": ["IEEE/CVF Conference on Computer Vision and Pattern Recognition", "Proc. IEEE CVPR"],
    "AAAI": ["Proceedings of the AAAI Conference on Artificial Intelligence", "Proc. AAAI Conf. Artif. Intell."],
    "Mach. Learn.": ["Machine Learning"],
    "J. Mach. Learn. Res.": ["Journal of Machine Learning Research", "JMLR"],
    "Trans. Mach. Learn. Res.": ["Transactions on Machine Learning Research", "TMLR"],
}
ACCENTS = {"\u0301": "'", "\u0300": "`", "\u0308": '"', "\u0302": "^", "\u0303": "~", "\u030c": "v", "\u0327": "c"}


def read_entry(entry: dict, fields: dict[str, str]) -> Paper:
    """Through the BibTeX reader, as a user's file would go. Some entries were cut off inside braces."""
    balanced = {name: value + "}" * (value.count("{") - value.count("}")) for name, value in fields.items()}
    body = ", ".join(f"{name} = {{{value}}}" for name, value in balanced.items())
    [paper] = parse_bibtex(f"@{entry['bibtex_type']}{{{entry['bibtex_key']}, {body}}}", "HALLMARK", print)
    return paper


def respell_accents(text: str, chance: random.Random) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    latex = re.sub(f"(.)([{''.join(ACCENTS)}])", lambda m: f"{{\\{ACCENTS[m[2]]}{{{m[1]}}}}}", decomposed)
    return chance.choice([text, latex, re.sub("[\u0300-\u036f]", "", decomposed)])


def respell_authors(authors: list[str], chance: random.Random) -> str:
    style = chance.choice(["{family}, {given}", "{given} {family}", "{family}, {initials}", "{initials} {family}"])
    names = []
    for family, _, given in (author.partition(", ") for author in authors):
        initials = " ".join(f"{part[0]}." for part in given.split())
        names.append(style.format(family=family, given=given, initials=initials).strip(", "))
    if len(names) > 2 and chance.random() < 0.4:
        return " and ".join(names[: chance.choice([1, 2])]) + chance.choice([" and others", " et al."])
    return " and ".join(names)


def respell(entry: dict, chance: random.Random) -> Paper:
    fields = dict(entry["fields"])
    fields["author"] = respell_accents(respell_authors(read_entry(entry, fields).authors, chance), chance)
    title = fields["title"].rstrip(".")
    fields["title"] = chance.choice([title, f"{{{title}}}", title if "\\" in title else title.capitalize()])
    if venue := fields.get("booktitle"):
        fields["booktitle"] = chance.choice([venue, f"Proc. of {venue} {fields['year']}", *VENUES.get(venue, [])])
    if doi := fields.pop("doi", ""):
        fields["doi"] = chance.choice([doi, doi.lower(), f"https://doi.org/{doi}", ""])
    return read_entry(entry, fields)


def check(entries: list[dict], seed: int) -> list[CitationCheck]:
    chance = random.Random(seed)
    valid = [read_entry(entry, entry["fields"]) for entry in entries if entry["label"] == "VALID"]
    served = [paper.model_copy(update={"venue": "arXiv"}) if is_preprint(paper) else paper for paper in valid]
    cited = [respell(e, chance) if e["label"] == "VALID" else read_entry(e, e["fields"]) for e in entries]
    with serve_scholarly(served), TemporaryDirectory() as folder:
        return asyncio.run(check_citations(Journal(Path(folder)), load_settings(home=folder), cited))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=ROOT.parent / "shared/data/hallmark/dev_public.jsonl")
    parser.add_argument("--seed", type=int, default=0, help="chooses the spellings")
    parser.add_argument("--misses", action="store_true", help="list every wrong verdict")
    options = parser.parse_args()
    if not options.data.is_file():
        print(f"Skipped: {options.data} is absent.")
        return 0
    entries = [json.loads(line) for line in options.data.read_text().splitlines()]
    counts: Counter[tuple[bool, bool]] = Counter()
    on_record = 0
    for entry, verdict in zip(entries, check(entries, options.seed), strict=True):
        false, flagged = entry["label"] != "VALID", verdict.status in ("suspicious", "hallucinated")
        counts[false, flagged] += 1
        on_record += false and flagged and verdict.record is not None
        if options.misses and false != flagged:
            print(entry.get("hallucination_type") or "valid", entry["fields"], verdict.detail, sep=" | ")
    caught, missed, alarms = counts[True, True], counts[True, False], counts[False, True]
    real = alarms + counts[False, False]
    f1 = 2 * caught / (2 * caught + missed + alarms)
    print(f"F1: target at least 0.95, result {f1:.3f} ({caught} of {caught + missed} false citations flagged)")
    print(f"Real citations flagged: target at most 2%, result {alarms / real:.1%} ({alarms} of {real})")
    print(f"{on_record} were caught by comparison with a served record; for the others none was served.")
    return 0 if f1 >= 0.95 and alarms <= 0.02 * real else 1


if __name__ == "__main__":
    sys.exit(main())
