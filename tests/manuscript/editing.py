"""Changing manuscript.md as an editor would."""

import re


def rewrite(study, pattern, new):
    path = study.directory / "manuscript.md"
    text, found = re.subn(pattern, lambda _: new, path.read_text(), count=1, flags=re.MULTILINE)
    assert found, pattern
    path.write_text(text)


def set_title(study, title):
    rewrite(study, r"^title: .*", f"title: {title}")


def set_section(study, heading, text):
    """With no text, remove it."""
    rewrite(study, rf"^## {heading}\b(?s:.*?)(?=^## )", f"## {heading}\n\n{text}\n\n" if text else "")


def add_section(study, heading, text):
    rewrite(study, r"^(?=## (table|figure):)", f"## {heading}\n\n{text}\n\n")


def printed(study):
    return (study.directory / "paper/paper.md").read_text()
