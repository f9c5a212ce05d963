"""Pick the strongest sandbox that this machine offers, and never a weaker one without saying so."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from arc_jupyter.sandbox.backend import Backend, SandboxUnavailable, Wanted
from arc_jupyter.sandbox.local import Bubblewrap, Unisolated


@asynccontextmanager
async def open_backend(wanted: Wanted, note: Callable[[str], None]) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        yield await _choose(wanted, note, stack)


async def _choose(wanted: Wanted, note: Callable[[str], None], stack: AsyncExitStack) -> Backend:
    if wanted.sandbox == "none":
        note("Experiments run unisolated, as you chose: their code can reach your files and the network.")
        return Unisolated(wanted.memory_mb)
    reasons: list[str] = []
    if wanted.sandbox == "docker" or (wanted.sandbox == "auto" and not wanted.trusted):
        # The SDK is slow to import, and the demo has no use for it.
        from arc_jupyter.sandbox.containers import open_containers
        from arc_jupyter.sandbox.engine import connect

        try:
            engine = await stack.enter_async_context(connect())
        except SandboxUnavailable as error:
            if wanted.sandbox == "docker":
                raise
            reasons.append(error.message)
        else:
            containers = await stack.enter_async_context(open_containers(engine, wanted, note))
            note("Experiments run in Docker.")
            return containers
    bubblewrap = Bubblewrap(wanted.memory_mb, wanted.private)
    try:
        await bubblewrap.check()
    except SandboxUnavailable as error:
        if wanted.sandbox == "bubblewrap":
            raise
        reasons.append(error.message)
    else:
        note(" ".join([*reasons, "Experiments run in bubblewrap, with this machine's Python packages."]))
        return bubblewrap
    if wanted.trusted:
        note(" ".join([*reasons, "This code is your own or ships with arc-jupyter, so it runs unisolated."]))
        return Unisolated(wanted.memory_mb)
    raise SandboxUnavailable(
        " ".join(["There is no sandbox to run model-written code in.", *reasons]),
        "Start Docker or install bubblewrap. To run the code with access to your files, pass --sandbox none.",
    )
