"""A cell's outputs: how much of them is taken, and the form in which a notebook stores them."""

from contextlib import suppress
from typing import Any

from arc_jupyter.sandbox.kernel.connection import MAX_MESSAGE_BYTES, KernelMessage

MAX_PRINTED_CHARACTERS = 1_000_000
MAX_OUTPUTS = 10_000
TOO_LARGE = (
    f"The cell displayed more than {MAX_MESSAGE_BYTES // 2**20} MB or {MAX_OUTPUTS:,} outputs, and the rest is lost. "
    "Display or register a summary instead."
)
_CUT = f"\n[The cell printed more than {MAX_PRINTED_CHARACTERS:,} characters. The rest is left out.]\n"


class OutputAllowance:
    """What one cell may still send. Text is cut; a display may be a result, so its loss is an error."""

    def __init__(self) -> None:
        self._characters, self._bytes, self._outputs = MAX_PRINTED_CHARACTERS, MAX_MESSAGE_BYTES, MAX_OUTPUTS

    def admit(self, message: KernelMessage) -> KernelMessage | None:
        """The message, or what stands for it when it is the first to pass a limit."""
        if message.kind == "stream":
            return self._printed(message)
        if message.kind not in ("display_data", "update_display_data", "execute_result", "error"):
            return message
        if min(self._bytes, self._outputs) < 0:
            return None
        self._bytes -= message.size
        if message.kind != "update_display_data":
            self._outputs -= 1
        if min(self._bytes, self._outputs) >= 0:
            return message
        return KernelMessage(channel="iopub", header={"msg_type": "error"}, content=_error("OutputTooLarge", TOO_LARGE))

    def _printed(self, message: KernelMessage) -> KernelMessage | None:
        room, text = self._characters, str(message.content.get("text", ""))
        if room < 0:
            return None
        self._characters -= len(text)
        message.content["text"] = text if len(text) <= room else text[:room] + _CUT
        return message


class CellOutputs:
    def __init__(self) -> None:
        self._outputs: list[dict[str, Any]] = []
        self._displays: dict[str, list[dict[str, Any]]] = {}
        self._allowance = OutputAllowance()
        self._clear_at_next = False
        self._errors: dict[str, str] = {}

    def add(self, message: KernelMessage) -> None:
        from nbformat import ValidationError  # slow to import, and most commands start no kernel

        if message.channel == "dropped":
            self.fail("OutputTooLarge", TOO_LARGE)
        elif admitted := self._allowance.admit(message):
            # The cell's code can send any message, and one that a notebook cannot hold is no output.
            with suppress(KeyError, TypeError, AttributeError, ValidationError):
                self._add(admitted)

    def fail(self, name: str, reason: str) -> None:
        """End the outputs with an error that the kernel itself could not report."""
        self._errors[name] = reason

    def finished(self) -> list[dict[str, Any]]:
        from nbformat.v4 import new_output

        return self._outputs + [new_output("error", **_error(name, reason)) for name, reason in self._errors.items()]

    def _add(self, message: KernelMessage) -> None:
        from nbformat.v4 import new_output, output_from_msg

        content = message.content
        if message.kind == "clear_output":
            self._clear_at_next = True
            if not content["wait"]:
                self._clear_if_asked()
        elif message.kind == "update_display_data":
            update = new_output("display_data", content["data"], metadata=content["metadata"])
            for output in self._displays.get(content["transient"]["display_id"], []):
                output.update(data=update.data, metadata=update.metadata)
        elif message.kind in ("stream", "display_data", "execute_result", "error"):
            self._clear_if_asked()
            output = output_from_msg(dict(message))
            if message.kind == "stream" and self._outputs and self._outputs[-1].get("name") == output.name:
                self._outputs[-1]["text"] += output.text
            else:
                self._outputs.append(output)
            if display_id := content.get("transient", {}).get("display_id"):
                self._displays.setdefault(display_id, []).append(output)

    def _clear_if_asked(self) -> None:
        """An error stays, so that a cell cannot wipe away the sign that something of it was lost."""
        if self._clear_at_next:
            self._outputs = [output for output in self._outputs if output["output_type"] == "error"]
            self._displays, self._clear_at_next = {}, False


def _error(name: str, reason: str) -> dict[str, Any]:
    return {"ename": name, "evalue": reason, "traceback": [f"{name}: {reason}"]}
