"""Reading and comparing what people and services write, whatever their case, accents, markup and punctuation."""

import html
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db
from rapidfuzz.distance import Indel

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by can do does for from how in is it its of on or that the this to "
        "was we what when which with",
    )
)
# pylatexenc drops these, with the words that they hold.
_MACROS = {"textless": "<", "textgreater": ">", "textbar": "|", "textunderscore": "_", "textquotesingle": "'"}
_MACROS |= {"LaTeX": "LaTeX", "TeX": "TeX"} | dict.fromkeys(("texttt", "textsf", "textup", "textmd", "mbox"), "%s")
_CONTEXT = get_default_latex_context_db()
_CONTEXT.add_context_category("text", [MacroTextSpec(*macro) for macro in _MACROS.items()], prepend=True)
_LATEX = LatexNodes2Text(_CONTEXT)
# Unicode does not decompose these into a base letter and an accent.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_TAG = re.compile(r"</?(?:\w+:[\w-]+|i|b|p|em|strong|sub|sup|scp|tt|span|br|title|italic)(?:\s[^<>]*)?/?>")
_BRITISH = ((re.compile(r"(?<=\w{2}[iy])s(?=(?:e[drs]?|ing|ations?)\b)"), "z"), (re.compile(r"(?<=\w{3})our"), "or"))

_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
_ARXIV = re.compile(
    r"(?:arxiv(?:\.org/(?:abs|pdf)/|[.:\s]+)|\babs/)(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?!\d)", re.IGNORECASE
)

_STEM_LETTERS = 5
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


def one_line(text: str) -> str:
    return " ".join(text.split())


def from_latex(text: str) -> str:
    """The text of a BibTeX field, where a bare %, & or lone $ is meant literally. Web exports leave entities in it."""
    text = one_line(re.sub(r"\\?(&#?\w{1,8};)", lambda entity: html.unescape(entity[1]), text))
    if not re.search(r"[\\$~`]|--|''", text):
        return one_line(re.sub(r"[{}]", "", text))
    literal = "%&#$" if len(re.findall(r"(?<!\\)\$", text)) % 2 else "%&#"
    try:
        plain = _LATEX.latex_to_text(re.sub(rf"(?<!\\)([{literal}])", r"\\\1", text))
    except (LookupError, AttributeError, TypeError, ValueError, RecursionError):
        # pylatexenc trips over a macro that lacks its arguments. The words are still worth having.
        plain = re.sub(r"\\[a-zA-Z]+|[\\{}]", "", text)
    return unicodedata.normalize("NFC", one_line(_TAG.sub("", plain)))


def from_html(text: str | None) -> str:
    """A service's title or abstract without its HTML or JATS tags."""
    return one_line(_TAG.sub("", html.unescape(text or "").replace("</jats:", " </jats:")))


def words(text: str) -> list[str]:
    """Lower-case words without accents."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    if not folded.isascii():
        folded = "".join(letter for letter in folded.translate(_LETTERS) if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", folded)


@lru_cache(maxsize=4096)
def _title_words(title: str) -> tuple[str, ...]:
    spelled = " ".join(words(from_latex(title).replace("&", " and ")))
    for british, american in _BRITISH:
        spelled = british.sub(american, spelled)
    return tuple(spelled.split())


def title_key(title: str) -> str:
    """Equal for two spellings of one title."""
    return "".join(_title_words(title))


def same_title(one: str, other: str) -> bool:
    """Either may lack its subtitle, which publishers often deposit apart."""
    whole = title_key(one), title_key(other)
    main = [title_key(re.split(r"[:?.]\s|\s[-–—]+\s", title)[0]) for title in (one, other)]
    return all(whole) and (whole[0] in (whole[1], main[1]) or whole[1] == main[0])


def title_similarity(one: str, other: str) -> float:
    """From 0 to 1, by shared words in order; letters would make any two titles of a field look alike."""
    if same_title(one, other):
        return 1.0
    return Indel.normalized_similarity(_title_words(one), _title_words(other))


def find_doi(text: str) -> str:
    """In lower case, since DOIs ignore it."""
    found = _DOI.search(re.sub(r"[\\{}]", "", unquote(text)))
    doi = found[0].rstrip(".,;").lower() if found else ""
    return doi if "(" in doi else doi.rstrip(")")


def find_arxiv_id(*texts: str) -> str:
    """Without its version."""
    return next((found[1] for text in texts if (found := _ARXIV.search(text))), "")


def is_arxiv_doi(doi: str) -> bool:
    return doi.startswith("10.48550/")


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:_STEM_LETTERS] for word in words(text) if word not in STOP_WORDS]


def best_first(query: str, texts: Sequence[str]) -> list[int]:
    """The indices of `texts` by Okapi BM25 score. Ties keep their order."""
    wanted = set(_stems(query))
    documents = [_stems(text) for text in texts]
    counts = [Counter(stem for stem in document if stem in wanted) for document in documents]
    holders = Counter(stem for count in counts for stem in count)
    rarity = {stem: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for stem, n in holders.items()}
    total = max(1, sum(map(len, documents)))

    def score(index: int) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(documents[index]) * len(texts) / total)
        return sum(rarity[stem] * n / (n + damping) for stem, n in counts[index].items())

    return sorted(range(len(texts)), key=score, reverse=True)
