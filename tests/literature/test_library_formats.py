import json

import pytest

from arc_jupyter.literature.library import read_library
from arc_jupyter.paper.markup import citations

RIS = """Provider: a publisher

TY  - JOUR
ID  - Lind:2021ab
AU  - van Lind, Per
AU  - Roy, N.
TI  - Warm starts
  for cold problems
T2  - J. Examples
PY  - 2021/03//
VL  - 4
SP  - 10
EP  - 19
DO  - https://doi.org/10.1000/a_b
ER  -

TY  - JOUR
AU  - Nobody, N.
ER  -
"""
CSL = [
    {
        "id": "Lind:2021ab",
        "type": "article-journal",
        "author": [
            {"non-dropping-particle": "van", "family": "Lind", "given": "Per"},
            {"family": "Roy", "given": "N."},
        ],
        "title": "Warm starts for <i>cold</i> problems",
        "container-title": "J. Examples",
        "issued": {"date-parts": [[2021, 3]]},
        "volume": 4,
        "page": "10–19",
        "DOI": "10.1000/a_b",
    },
    {"id": "untitled", "type": "book", "author": "?"},
]
BIBTEX = """@string{j = "J. "} @string{JE = j # {Examples}}
@article{Lind:2021ab, author = {van Lind, Per and Roy, N.}, title = "Warm starts " # "for cold" # { problems},
  journal = je, year = 2021, volume = {4}, pages = {10--19}, doi = {10.1000/a_b}}"""


def read(path, text):
    path.write_text(text, newline="\r\n")
    notes = []
    return read_library([path], notes.append), notes


@pytest.mark.parametrize(
    ("name", "text"), [("library.RIS", RIS), ("library.json", json.dumps(CSL))], ids=["ris", "csl"]
)
def test_every_format_gives_the_same_record(tmp_path, name, text):
    [expected], _ = read(tmp_path / "library.bib", BIBTEX)
    assert (expected.title, expected.venue) == ("Warm starts for cold problems", "J. Examples")
    assert read(tmp_path / name, text) == ([expected], [f"{name}: entry 2 has no title and was left out."])


def test_a_managers_own_id_is_no_citation_key(tmp_path):
    [paper], _ = read(tmp_path / "zotero.json", json.dumps([CSL[0] | {"id": "http://zotero.org/users/1/items/A"}]))
    assert paper.key == "lind2021warm"


def test_the_users_keys_are_kept_and_can_be_cited(tmp_path):
    keys = ["Doe:2019ab", "DBLP:conf/nips/Doe21", "åström2004", "2018ApJ...900..1X", "10.1000/182"]
    papers, _ = read(tmp_path / "a.bib", "".join(f"@misc{{{key}, title={{C# in {key}}}}}\n" for key in keys))
    assert [paper.key for paper in papers] == keys == citations(f"[@{'; @'.join(keys)}]")
    assert papers[0].title.startswith("C# in")
