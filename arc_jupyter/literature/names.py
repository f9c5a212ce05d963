"""The names of people and of venues, and whether two ways of writing one mean the same."""

import re
from functools import lru_cache

from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names

from arc_jupyter.literature.text import STOP_WORDS, from_latex, one_line, words
from arc_jupyter.schema.literature import Paper

OTHERS = "others"
_ET_AL = re.compile(r"(?:,|\band)?\s*\{?\b(?:et\.?[ ~]al\b\.?|and others)\}?$", re.IGNORECASE)
_SUFFIX = re.compile(r",? (?:Jr\.?|Sr\.?|II|III|IV|\d{4})(?=,|$)")
_INITIALS_LAST = re.compile(r"([^,{]*[a-z][^,{.]*) ((?:[A-Z]\.?-?){1,3})")
_PLACEHOLDER = re.compile(
    r"(?:anonymous|unknown|first|second|some|test|example)? ?authors? ?(?:\w|one|two|three|name)?"
    r"|first ?name last ?name|(?:john|jane|j) doe|tbd|todo|placeholder|x{3,}|n a"
)

_PREPRINT = re.compile(r"\b(?:\w*rxiv|corr|ssrn|preprints?|research square|zenodo)\b", re.IGNORECASE)
# These name a series or a publisher, and so say nothing of the meeting.
_SERIES = re.compile(r"lecture notes|\b(?:lncs|pmlr|openreview)\b|^proc\S* (?:of )?mach\S* learn\S* res", re.IGNORECASE)
_FILLER = STOP_WORDS | {"proceedings", "proc", "annual", "advances", "adv", "ieee", "cvf", "acm", "volume", "vol"}
_ORDINAL = re.compile(
    r"\d+(?:st|nd|rd|th)?|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|\w+(?:teen|tie)th"
    r"|twenty|thirty|forty|fifty"
)
_MEETING = ("international", "conference", "symposium", "meeting")
# Short names that are not the initials of the long one.
_SHORT_NAMES = {
    "neurips": "neural information processing systems",
    "aistats": "artificial intelligence statistics",
    "naacl": "north american chapter association computational linguistics",
    "eacl": "european chapter association computational linguistics",
    "kdd": "knowledge discovery data mining",
    "sigkdd": "knowledge discovery data mining",
    "sigmod": "management data",
    "sigir": "research development information retrieval",
    "chi": "human factors computing systems",
    "colt": "conference learning theory",
    "corl": "conference robot learning",
    "coling": "international conference computational linguistics",
    "www": "web conference",
    "iros": "intelligent robots systems",
    "wacv": "winter conference applications computer vision",
    "aaai": "aaai conference artificial intelligence",
    "pnas": "national academy sciences",
}


def family_first(name: str) -> str:
    """One name, in either order, as "Family, Given"."""
    name = _SUFFIX.sub("", one_line(name))
    if medline := _INITIALS_LAST.fullmatch(name):
        name = f"{medline[1]}, {medline[2]}"
    parts = parse_single_name_into_parts(name, strict=False)
    family, given = (from_latex(" ".join(part)) for part in (parts.von + parts.last, parts.first))
    return f"{family}, {given}" if given else family


def read_authors(field: str) -> list[str]:
    """A BibTeX list of names. Lists that were typed with commas or semicolons are understood too."""
    listed, shortened = _ET_AL.subn("", one_line(field))
    names = [name for part in split_multiple_persons_names(listed) for name in _separate(part.strip(" ;"))]
    return [name for name in map(family_first, names) if name] + ([OTHERS] if shortened else [])


def _separate(part: str) -> list[str]:
    if part.startswith("{") and part.endswith("}"):
        return [part]
    if "family" in (named := dict(re.findall(r"(\w+)=([^,]*)", part))):  # biblatex's extended form
        return [f"{named.get('prefix', '')} {named['family']}, {named.get('given', '')}".strip(", ")]
    if ";" in part:
        return part.split(";")
    pieces = [piece.strip() for piece in _SUFFIX.sub("", part).split(",")]
    if len(pieces) < 3:
        return [part.rstrip(",")]
    pieces = [piece for piece in pieces if piece]
    if len(pieces) % 2 or all(" " in piece for piece in pieces):
        return pieces
    return [f"{family}, {given}" for family, given in zip(pieces[::2], pieces[1::2], strict=True)]


def surname(name: str) -> str:
    """The last word of the family name, which survives every way of writing "van der Maaten"."""
    return "".join(words(name.partition(",")[0])[-1:])


def _spellings(name: str) -> set[str]:
    family = name.partition(",")[0]
    parts = [*words(family), "".join(words(family))]
    return {re.sub(r"(?<=[aou])e", "", part) for part in parts if len(part) > 3 or part == surname(name)}


def same_person(one: str, other: str) -> bool:
    """By family name, as given names are cut to initials and nicknames. Müller is Mueller; Li Wei is Wei Li."""
    return bool(_spellings(one) & _spellings(other)) or sorted(words(one)) == sorted(words(other))


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.fullmatch(" ".join(words(" ".join(reversed(name.split(",")))))) is not None


def is_preprint(paper: Paper) -> bool:
    return bool(_PREPRINT.search(paper.venue)) if paper.venue else bool(paper.arxiv_id)


def names_a_venue(paper: Paper) -> bool:
    """Whether the record says which journal or meeting published the work."""
    is_paper = paper.kind in ("article", "inproceedings", "conference", "misc")
    return is_paper and bool(_terms(paper.venue)) and not is_preprint(paper) and not _SERIES.search(paper.venue)


@lru_cache(maxsize=4096)
def _terms(venue: str) -> tuple[str, ...]:
    undated = (re.sub(r"(?<=[a-z])\d+$", "", word) for word in words(venue))
    return tuple(word for word in undated if word not in _FILLER and not _ORDINAL.fullmatch(word))


def _abbreviates(one: str, other: str) -> bool:
    """Either word may be the other cut short ("Mach.") or contracted ("Natl.")."""
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    contracted = len(short) > 2 and short[:2] == long[:2] and short[-1] == long[-1]
    return long.startswith(short) or (contracted and all(letter in letters for letter in short))


def _runs_in(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    starts = range(len(whole) - len(part) + 1)
    return any(all(map(_abbreviates, part, whole[start:])) for start in starts)


def _without_meeting(terms: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(term for term in terms if not any(len(term) > 2 and _abbreviates(term, word) for word in _MEETING))


def _is_short_for(acronym: str, terms: tuple[str, ...]) -> bool:
    if acronym in terms or (acronym in _SHORT_NAMES and _runs_in(tuple(_SHORT_NAMES[acronym].split()), terms)):
        return True
    if {acronym, *terms} >= {"nips", "neurips"}:
        return True
    return len(acronym) > 2 and acronym in "".join(term[0] for term in terms)


def _acronyms(venue: str) -> list[str]:
    terms = _terms(venue)
    capitals = words(" ".join(re.findall(r"\b[A-Z][A-Za-z]*[A-Z](?![a-z])", venue)))
    return [term for term in terms if term in capitals or (len(terms) == 1 and len(term) <= 7 and venue.islower())]


def same_venue(one: str, other: str) -> bool:
    """True for an acronym, an abbreviated name, or the name amid dates and places."""
    for short, long in ((one, other), (other, one)):
        if any(_is_short_for(acronym, _terms(long)) for acronym in _acronyms(short)):
            return True
    # Catalogues add a place or a section in brackets, as in "Science (New York, N.Y.)".
    fewer, more = sorted((_terms(re.sub(r"\([^()]*\)", "", venue)) for venue in (one, other)), key=len)
    if len(fewer) < 3:  # "Nature" is not "Nature Physics", nor "Machine Learning" a conference on it
        return len(fewer) == len(more) and _runs_in(fewer, more)
    subject = _without_meeting(fewer)
    return _runs_in(fewer, more) or (len(subject) > 2 and _runs_in(subject, _without_meeting(more)))
