"""Pick the strongest sandbox that this machine offers, and never a weaker one without saying so."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from arc_jupyter.sandbox.backend import Backend, SandboxSpec, SandboxUnavailable
from arc_jupyter.sandbox.local import Bubblewrap, Unisolated


class NoSandbox(SandboxUnavailable):
    """This machine has neither Docker nor bubblewrap."""


@asynccontextmanager
async def open_backend(spec: SandboxSpec, note: Callable[[str], None]) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        yield await _choose(spec, note, stack)


async def _choose(spec: SandboxSpec, note: Callable[[str], None], stack: AsyncExitStack) -> Backend:
    if spec.sandbox == "none":
        note("Experiments run unisolated, as you chose: their code can reach your files and the network.")
        return Unisolated(spec.limits)
    reasons: list[str] = []
    if spec.sandbox == "docker" or (spec.sandbox == "auto" and not spec.trusted):
        # The SDK is slow to import, and the demo has no use for it.
        from arc_jupyter.sandbox.containers import open_containers
        from arc_jupyter.sandbox.engine import connect

        try:
            engine = await stack.enter_async_context(connect())
        except SandboxUnavailable as error:
            if spec.sandbox == "docker":
                raise
            reasons.append(error.message)
        else:
            containers = await stack.enter_async_context(open_containers(engine, spec, note))
            note("Experiments run in Docker.")
            return containers
    bubblewrap = Bubblewrap(spec.limits, spec.private)
    try:
        await bubblewrap.check()
    except SandboxUnavailable as error:
        if spec.sandbox == "bubblewrap":
            raise
        reasons.append(error.message)
    else:
        note(" ".join([*reasons, "Experiments run in bubblewrap, with this machine's Python packages."]))
        return bubblewrap
    if spec.trusted:
        note(" ".join([*reasons, "This code is your own or ships with arc-jupyter, so it runs unisolated."]))
        return Unisolated(spec.limits)
    raise NoSandbox(
        " ".join(["There is no sandbox to run model-written code in.", *reasons]),
        "Start Docker or install bubblewrap. To run the code with access to your files, pass --sandbox none.",
    )
