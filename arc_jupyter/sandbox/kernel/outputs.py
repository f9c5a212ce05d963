"""Turn a cell's messages into the outputs that a notebook stores, within limits."""

from contextlib import suppress
from typing import Any

from arc_jupyter.sandbox.kernel.connection import MAX_MESSAGE_BYTES, KernelMessage

MAX_PRINTED_CHARACTERS = 1_000_000
MAX_OUTPUTS = 10_000
_CUT = f"\n[The cell printed more than {MAX_PRINTED_CHARACTERS:,} characters. The rest is left out.]\n"
_TOO_LARGE = (
    f"The cell displayed more than {MAX_MESSAGE_BYTES // 2**20} MB or {MAX_OUTPUTS:,} outputs, and the rest is lost. "
    "Display or register a summary instead."
)


class CellOutputs:
    def __init__(self) -> None:
        self._outputs: list[dict[str, Any]] = []
        self._displays: dict[str, list[dict[str, Any]]] = {}
        self._printed = 0
        self._displayed = 0
        self._clear_at_next = False
        self._errors: dict[str, str] = {}

    def add(self, message: KernelMessage) -> None:
        from nbformat import ValidationError  # slow to import, and most commands start no kernel

        # The cell's code can send any message, and one that a notebook cannot hold is no output.
        with suppress(KeyError, TypeError, AttributeError, ValidationError):
            self._add(message)

    def fail(self, name: str, reason: str) -> None:
        """End the outputs with an error that the kernel itself could not report."""
        self._errors[name] = reason

    def finished(self) -> list[dict[str, Any]]:
        from nbformat.v4 import new_output

        return self._outputs + [
            new_output("error", ename=name, evalue=reason, traceback=[f"{name}: {reason}"])
            for name, reason in self._errors.items()
        ]

    def _add(self, message: KernelMessage) -> None:
        from nbformat.v4 import new_output, output_from_msg

        if message.channel == "dropped":
            self.fail("OutputTooLarge", _TOO_LARGE)
        elif message.kind == "clear_output":
            self._clear_at_next = True
            if not message.content["wait"]:
                self._clear_if_asked()
        elif message.kind == "stream":
            self._print(output_from_msg(dict(message)))
        elif message.kind == "update_display_data" and self._admit(message):
            update = new_output("display_data", message.content["data"], metadata=message.content["metadata"])
            for output in self._displays.get(message.content["transient"]["display_id"], []):
                output.update(data=update.data, metadata=update.metadata)
        elif message.kind in ("display_data", "execute_result", "error") and self._admit(message):
            self._clear_if_asked()
            self._outputs.append(output_from_msg(dict(message)))
            if display_id := message.content.get("transient", {}).get("display_id"):
                self._displays.setdefault(display_id, []).append(self._outputs[-1])

    def _admit(self, message: KernelMessage) -> bool:
        self._displayed += message.size
        if self._displayed > MAX_MESSAGE_BYTES or len(self._outputs) >= MAX_OUTPUTS:
            self.fail("OutputTooLarge", _TOO_LARGE)
            return False
        return True

    def _print(self, stream: dict[str, Any]) -> None:
        self._clear_if_asked()
        room, text = MAX_PRINTED_CHARACTERS - self._printed, "".join(stream["text"])
        if room < 0:
            return
        self._printed += len(text)
        stream["text"] = text if len(text) <= room else text[:room] + _CUT
        if self._outputs and self._outputs[-1].get("name") == stream["name"]:
            self._outputs[-1]["text"] += stream["text"]
        else:
            self._outputs.append(stream)

    def _clear_if_asked(self) -> None:
        if self._clear_at_next:
            self._outputs, self._displays, self._clear_at_next = [], {}, False
            self._printed = self._displayed = 0
