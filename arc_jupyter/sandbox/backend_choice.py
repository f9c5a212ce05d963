"""Pick the strongest sandbox that this machine offers, and never a weaker one without saying so."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from arc_jupyter.sandbox.backend import Backend, Limits, SandboxSpec, SandboxUnavailable
from arc_jupyter.sandbox.local import Bubblewrap, Unisolated
from arc_jupyter.sandbox.profiles import load_profile
from arc_jupyter.settings import Settings

if TYPE_CHECKING:
    from arc_jupyter.sandbox.containers import Engine

_ON_WINDOWS = "Start Docker Desktop and leave the sandbox setting at auto, or run arc-jupyter in WSL."


class NoSandbox(SandboxUnavailable):
    """This machine has neither Docker nor bubblewrap."""


def sandbox_spec(root: Path, study_id: str, settings: Settings, trusted: bool = False) -> SandboxSpec:
    profile = load_profile(settings)
    return SandboxSpec(
        sandbox=settings.sandbox,
        study_id=study_id,
        limits=Limits.of(settings),
        trusted=trusted,
        private=[path.expanduser().absolute() for path in (root, settings.home, *settings.data)],
        image=settings.image,
        base_image=settings.base_image,
        recipe=profile.recipe.read_text(encoding="utf-8-sig"),
        packages=profile.packages,
    )


@asynccontextmanager
async def open_backend(spec: SandboxSpec, note: Callable[[str], None]) -> AsyncIterator[Backend]:
    async with AsyncExitStack() as stack:
        chosen = await _choose(spec, note, stack)
        if isinstance(chosen, Bubblewrap | Unisolated):
            yield chosen
        else:
            from arc_jupyter.sandbox.containers import open_containers

            yield await stack.enter_async_context(open_containers(chosen, spec, note))


async def check_sandbox(spec: SandboxSpec) -> str:
    """Where code would run, in a sentence, without building an image. Raises SandboxUnavailable."""
    sentences: list[str] = []
    async with AsyncExitStack() as stack:
        await _choose(spec, sentences.append, stack)
    return " ".join(sentences)


async def clean_up_after_kill(spec: SandboxSpec) -> None:
    """Docker's volumes outlive a killed run, and hold copies of its data. The other sandboxes end with their run."""
    if spec.sandbox in ("auto", "docker"):
        from arc_jupyter.sandbox.containers import connect, remove_abandoned

        with suppress(SandboxUnavailable):
            async with connect() as engine:
                await remove_abandoned(engine, spec)


async def _choose(
    spec: SandboxSpec, note: Callable[[str], None], stack: AsyncExitStack
) -> "Engine | Bubblewrap | Unisolated":
    # The harness forks, and times trials by signals. Windows has neither.
    runs_here = sys.platform != "win32"
    if spec.sandbox == "none":
        if not runs_here:
            raise NoSandbox("On Windows, experiments cannot run unisolated.", _ON_WINDOWS)
        note("Experiments run unisolated, as you chose: their code can reach your files and the network.")
        return Unisolated(spec.limits)
    failures: list[SandboxUnavailable] = []
    if spec.sandbox == "docker" or (spec.sandbox == "auto" and not (spec.trusted and runs_here)):
        # The SDK is slow to import, and the demo has no use for it.
        from arc_jupyter.sandbox.containers import connect

        try:
            engine = await stack.enter_async_context(connect())
        except SandboxUnavailable as error:
            if spec.sandbox == "docker":
                raise
            failures.append(error)
        else:
            note("Experiments run in Docker.")
            return engine
    if not runs_here:
        raise NoSandbox(" ".join(["On Windows, code runs only in Docker.", *_reasons(failures)]), _ON_WINDOWS)
    bubblewrap = Bubblewrap(spec.limits, spec.private)
    try:
        await bubblewrap.check()
    except SandboxUnavailable as error:
        if spec.sandbox == "bubblewrap":
            raise
        failures.append(error)
    else:
        note(" ".join([*_reasons(failures), "Experiments run in bubblewrap, with this machine's Python packages."]))
        return bubblewrap
    if spec.trusted:
        note(" ".join([*_reasons(failures), "This code is your own or ships with arc-jupyter, so it runs unisolated."]))
        return Unisolated(spec.limits)
    remedies = "\nOr: ".join(failure.remedy for failure in failures if failure.remedy)
    raise NoSandbox(
        " ".join(["There is no sandbox to run model-written code in.", *_reasons(failures)]),
        f"{remedies}\nTo run the code with access to your files, pass --sandbox none.",
    )


def _reasons(failures: list[SandboxUnavailable]) -> list[str]:
    return [failure.message for failure in failures]
