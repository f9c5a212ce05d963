"""Which sandbox is used, and what the user is told about it."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from docker import APIClient

from arc_jupyter.sandbox.backend import Job, Limits, SandboxUnavailable, run_to_end
from arc_jupyter.sandbox.backend_choice import open_backend, sandbox_spec
from arc_jupyter.sandbox.containers import Engine
from arc_jupyter.sandbox.local import Bubblewrap
from arc_jupyter.settings import load_settings
from tests.sandbox.support import Sleeper, eventually, in_sandbox, make_plan, make_project, run_trials, sandbox_at
from tests.support.docker import docker_leftovers, docker_settings, require_docker


@pytest.fixture
def no_docker(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.fixture
def no_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


def choose(root, **settings):
    events = []

    async def isolation(sandbox):
        return sandbox.isolation

    chosen = in_sandbox(root, isolation, listener=events.append, **{"sandbox": "auto", **settings})
    return chosen, " ".join(event.text for event in events)


def test_docker_is_preferred_except_for_the_demo(tmp_path, bubblewrap):
    image = docker_settings()["image"]

    assert choose(tmp_path, image=image)[0] == "docker"
    assert choose(tmp_path, image=image, trusted=True)[0] == "bubblewrap"


def test_without_an_engine_bubblewrap_is_used_and_the_user_told(tmp_path, bubblewrap, no_docker):
    chosen, notes = choose(tmp_path)

    assert chosen == "bubblewrap"
    assert "No Docker engine answers" in notes


def test_the_remedy_fits_why_each_sandbox_cannot_be_used(tmp_path, monkeypatch, no_bubblewrap):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied'; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "restricts").write_text("1\n")
    monkeypatch.setattr("arc_jupyter.sandbox.local._APPARMOR_RESTRICTS", tmp_path / "restricts")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/locked.sock")

    def denied(*_):  # root, which may run these tests, is denied nothing
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("docker.transport.unixconn.UnixHTTPConnection.connect", denied)
    with pytest.raises(SandboxUnavailable, match=r"(?s)uid map.*usermod -aG docker.*AppArmor") as caught:
        choose(tmp_path)
    assert "Install bubblewrap" not in str(caught.value)


@pytest.mark.parametrize(
    ("system", "settings", "said"),
    [("darwin", {}, "only on Linux"), ("win32", {"trusted": True}, "WSL"), ("win32", {"sandbox": "none"}, "WSL")],
)
def test_other_systems_are_told_what_they_can_use(tmp_path, monkeypatch, no_docker, system, settings, said):
    for module in ("backend_choice", "local"):
        monkeypatch.setattr(f"arc_jupyter.sandbox.{module}.sys", SimpleNamespace(platform=system))
    with pytest.raises(SandboxUnavailable, match=said):
        choose(tmp_path, **settings)


@pytest.mark.filterwarnings("ignore:docker-credential-gone")
def test_a_credential_helper_that_is_gone_is_named(tmp_path, monkeypatch):
    require_docker()
    (tmp_path / "config.json").write_text('{"credsStore": "gone"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match=r"(?s)docker-credential-gone.*credsStore"):
        choose(tmp_path, sandbox="docker", base_image="Not an image")


def test_without_any_sandbox_only_trusted_code_or_consent_runs(tmp_path, no_docker, no_bubblewrap):
    with pytest.raises(SandboxUnavailable, match="--sandbox none"):
        choose(tmp_path)

    for consent in ({"trusted": True}, {"sandbox": "none"}):
        chosen, notes = choose(tmp_path, **consent)
        assert chosen == "unisolated"
        assert "unisolated" in notes


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"])
def test_a_sandbox_that_was_asked_for_is_never_replaced(tmp_path, no_docker, no_bubblewrap, sandbox):
    with pytest.raises(SandboxUnavailable, match=f"(?i){sandbox}"):
        choose(tmp_path, sandbox=sandbox, trusted=True)


def test_a_python_under_the_home_folder_works_while_the_rest_of_it_stays_hidden(tmp_path, bubblewrap):
    home = tmp_path / "home"
    environment = home / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    for path in (home / "key", environment / "study" / "study.toml"):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    script = f"import os, sys; print(sys.prefix, os.listdir({str(home)!r}), os.listdir({str(environment / 'study')!r}))"
    for name in ("bin/activate", "pip.conf", ".env"):
        (environment / name).write_text("dummy-key")
    script += f"; os.system('grep -rsl dummy-key {environment}; touch {environment}/study/a 2>/dev/null && echo wrote')"
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "look.py").write_text(script)
    job = Job("job/look.py", 60, mounts={"job": tmp_path / "job"})

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setattr(sys, "prefix", str(environment))
        patch.setattr(sys, "executable", str(environment / "bin" / "python"))
        finished = asyncio.run(run_to_end(Bubblewrap(Limits.of(load_settings()), [environment / "study"]), job))

    assert finished.output == f"{environment} ['env'] []\n"


def write_profile(folder, steps):
    (folder / "own.Dockerfile").write_text(f"ARG BASE_IMAGE\nFROM ${{BASE_IMAGE}}\n{steps}\n")
    (folder / "own.toml").write_text('recipe = "own.Dockerfile"\nsoftware = ["own-tool", "absent-tool"]')
    return {"sandbox": "docker", "profile": str(folder / "own.toml"), "base_image": os.environ["ARC_TEST_BASE_IMAGE"]}


def test_a_profiles_image_is_built_from_its_recipe_on_the_given_base(tmp_path):
    require_docker()
    settings = write_profile(tmp_path, "RUN ln -s /bin/true /usr/bin/own-tool")

    assert in_sandbox(tmp_path, lambda sandbox: sandbox.missing_software(), **settings) == ["absent-tool"]


def test_a_recipe_that_fails_stops_the_study_with_its_log(tmp_path):
    require_docker()
    settings = write_profile(tmp_path, "RUN echo $((6 * 7)) apples && false")

    with pytest.raises(SandboxUnavailable, match=r"(?s)could not be built.*42 apples"):
        choose(tmp_path, **settings | {"sandbox": "auto"})


def test_losing_the_engine_keeps_finished_trials_and_blames_no_other(tmp_path, tmp_path_factory):
    settings, sleeper = docker_settings(ml=False), Sleeper()
    project = make_project(f"def trial(_, case, seed): return {sleeper.start}.wait() if seed else {{'score': 1}}")
    engine, relay = os.environ["DOCKER_HOST"].removeprefix("unix://"), tmp_path_factory.mktemp("s") / "relay"
    links = []

    async def copy(reader, writer):
        links.append(writer)
        with suppress(OSError), closing(writer):
            while chunk := await reader.read(2**16):
                writer.write(chunk)

    async def connect(reader, writer):
        engine_reader, engine_writer = await asyncio.open_unix_connection(engine)
        await asyncio.gather(copy(reader, engine_writer), copy(engine_reader, writer))

    async def study():
        async with sandbox_at(tmp_path, workers=1, **settings) as sandbox:
            await sandbox.run(project, make_plan(seeds=[0, 1]))

    async def main():
        server = await asyncio.start_unix_server(connect, relay)
        task = asyncio.create_task(study())
        await asyncio.to_thread(eventually, lambda: sleeper.is_alive() and any(tmp_path.glob("trials/*.json")))
        server.close()
        for link in links:
            link.close()
        await task

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SandboxUnavailable, match="Finished trials are kept"):
        patch.setenv("DOCKER_HOST", f"unix://{relay}")
        asyncio.run(main())

    assert len(list(tmp_path.glob("trials/*.json"))) == 1
    choose(tmp_path, **settings)
    assert docker_leftovers(tmp_path) == []


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_a_plan_that_wants_a_gpu_runs_on_the_cpu_where_there_is_none(tmp_path):
    code = "def trial(*_): return {'score': 1.0}"
    results = run_trials(tmp_path, code, make_plan(needs_gpu=True), **docker_settings(ml=False))

    assert {result.status for result in results} == {"done"}


def test_a_gpu_that_the_engine_lacks_is_not_blamed_on_the_code(tmp_path, monkeypatch):
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr("arc_jupyter.sandbox.hardware._gpus", lambda: [{"name": "A card", "memory_mb": 1}])
    with pytest.raises(SandboxUnavailable, match="gpu"):
        run_trials(tmp_path, "", make_plan(needs_gpu=True), **docker_settings(ml=False))

    assert list(tmp_path.glob("trials/*")) == docker_leftovers(tmp_path) == []


def test_podmans_bridge_is_found_although_no_filter_matches_its_name():
    def networks(names=None):  # Podman calls it podman, and renames it only in the answer
        return [] if names else [SimpleNamespace(name="bridge")]

    with ThreadPoolExecutor(1) as threads:
        engine = Engine(SimpleNamespace(networks=SimpleNamespace(list=networks)), threads)
        assert asyncio.run(engine.open_network(pytest.fail)) == "bridge"


def test_a_rootless_engine_is_not_asked_for_limits_that_it_lacks(tmp_path, monkeypatch):
    settings, events, asked = docker_settings(ml=False), [], []
    info, create = APIClient.info, APIClient.create_container

    def recorded(api, *arguments, **options):
        asked.extend(options["host_config"])
        return create(api, *arguments, **options)

    lacking = dict.fromkeys(("MemoryLimit", "SwapLimit", "PidsLimit"), False)
    monkeypatch.setattr(APIClient, "info", lambda api: info(api) | lacking)
    monkeypatch.setattr(APIClient, "create_container", recorded)

    finished = in_sandbox(
        tmp_path, lambda sandbox: sandbox.run_script("print(42)", 60), listener=events.append, **settings
    )

    assert finished.output == "42\n"
    assert {"Memory", "MemorySwap", "PidsLimit", "ReadonlyRootfs"} & set(asked) == {"ReadonlyRootfs"}
    assert any("cannot limit memory" in event.text for event in events)


def test_on_macos_a_forked_trial_keeps_away_from_what_crashes_after_a_fork(tmp_path, monkeypatch):
    monkeypatch.setattr("arc_jupyter.sandbox.local.sys", SimpleNamespace(platform="darwin", executable=sys.executable))
    source = """
        import os, urllib.request
        def trial(*_):
            print(urllib.request.getproxies_environment(), os.environ["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"])
            return {"score": 1}
    """
    (result,) = run_trials(tmp_path, source, sandbox="none")
    assert result.log == "{'no': '*'} YES\n"  # macOS is asked for its proxies only if this mapping is empty


def test_a_job_with_input_may_print_much_although_podman_attaches_every_stream_by_default(tmp_path, monkeypatch):
    spec, attach = (
        sandbox_spec(tmp_path, str(tmp_path), load_settings(**docker_settings(ml=False))),
        APIClient.attach_socket,
    )
    monkeypatch.setattr(APIClient, "attach_socket", lambda api, name, asked: attach(api, name, {"stdout": 1} | asked))
    (tmp_path / "flood.py").write_text("print('x' * 10_000_000, input())")

    async def main():
        job = Job("job/flood.py", 30, mounts={"job": tmp_path}, stdin=asyncio.Queue())
        job.stdin.put_nowait(b"heard\n")
        async with open_backend(spec, print) as backend:
            return await run_to_end(backend, job)

    finished = asyncio.run(main())

    assert (finished.exit_code, finished.output[-7:]) == (0, " heard\n")
