"""The web addresses that the user gave a study. Only these may be fetched from a private network."""

import re
from collections.abc import Iterable
from pathlib import Path

from arc_jupyter.journal.decisions import read_answers
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.manifest import MANIFEST, read_manifest

_HANDED_OVER = Path("inputs", "addresses.txt")
_ADDRESS = re.compile(r"https?://[^\s<>\"'`\\]+", re.IGNORECASE)


def addresses_in(texts: Iterable[str]) -> set[str]:
    """Each with and without the punctuation after it, which may belong to the sentence."""
    found = {address for text in texts for address in _ADDRESS.findall(text)}
    return found | {address.rstrip(".,;:!?)]}") for address in found}


def hand_over_addresses(root: Path, addresses: Iterable[str]) -> None:
    """Note those that the user gave in a plan's file, or to the study that this one follows."""
    if listed := sorted(addresses):
        write_whole(root / _HANDED_OVER, "\n".join(listed))


def given_addresses(root: Path) -> set[str]:
    """Those in the question, the study's inputs, guidance and edits. An agent that answers a decision is a model."""
    given: set[str] = set()
    if (root / MANIFEST).is_file():
        manifest = read_manifest(root)
        given = addresses_in([manifest.topic, *(value for value in manifest.inputs.values() if isinstance(value, str))])
    if (root / _HANDED_OVER).is_file():
        given |= set((root / _HANDED_OVER).read_text(encoding="utf-8").splitlines())
    for answer in read_answers(root):
        if answer.by != "agent":
            lines = answer.diff.splitlines()
            added, removed = (addresses_in(line for line in lines if line.startswith(sign)) for sign in "+-")
            given |= addresses_in([answer.text]) | (added - removed)
    return given
