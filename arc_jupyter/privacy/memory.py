"""What may pass from a study into the lessons and the wiki, which the prompts of other studies quote."""

from functools import cached_property

from arc_jupyter.privacy.code import study_redactor
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.privacy.errors import GAP, GAPS, NUMBER
from arc_jupyter.privacy.secrets import Redactor
from arc_jupyter.privacy.texts import WORD
from arc_jupyter.settings import Settings


class MemoryFilter:
    """`share_data` holds for one study alone, and another study does not know this one's secrets to scrub them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._consent = DataConsent([path.expanduser() for path in settings.data], configured=settings.code is not None)

    @cached_property
    def _redactor(self) -> Redactor:
        return study_redactor(self._settings)

    def scrub(self, text: str) -> str:
        """For a text that is known to hold nothing of the data."""
        return self._redactor.scrub(text)

    def failure(self, text: str) -> str:
        """An error that was written for the user, and so may quote any file or output."""
        return self._consent.safe_error(self.scrub(text))

    def message(self, text: str) -> str:
        """What code told a model. With `share_data` it may quote output."""
        return self.failure(text) if self._settings.share_data else self.scrub(text)

    def prose(self, text: str) -> str:
        """What a model or a person wrote. With `share_data` they may have copied from a row."""
        text = self.scrub(text)
        if not (self._settings.share_data and self._settings.data):
            return text
        kept = WORD.sub(lambda word: GAP if self._consent.is_private_word(word[0]) else word[0], NUMBER.sub(GAP, text))
        return GAP if self._consent.held_back_text([kept]) else GAPS.sub(GAP, kept)
