"""Macros and postchecks: which may run, and running them side by side under one deadline."""

import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ways_runtime.delivery.call import Call
from ways_runtime.library.way import MACRO, POSTCHECK, Way
from ways_runtime.store.conversation import Conversation
from ways_runtime.workspace import Workspace, is_trusted

_MOST_OUTPUT_BYTES = 64 * 1024


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it was killed."""
    output: bytes


class MacroRun(NamedTuple):
    result: Literal["spoke", "silent", "failed", "untrusted", "missing"]
    text: str = ""


class Scripts:
    """All the scripts of one hook call, which share its time limit."""

    def __init__(self, workspace: Workspace, conversation: Conversation, call: Call) -> None:
        self._workspace = workspace
        self._conversation = conversation
        self._call = call
        self._seconds = workspace.settings.script_seconds

    def macros(self, ways: Sequence[Way]) -> dict[str, MacroRun]:
        wanted = [way for way in ways if way.macro]
        runs = {way.id: MacroRun("untrusted" if way.script(MACRO) else "missing") for way in wanted}
        for way, finished in self._run(wanted, MACRO, b""):
            text = finished.output.decode(errors="replace").strip()
            if finished.status == 0:
                runs[way.id] = MacroRun("spoke" if text else "silent", text)
                continue
            runs[way.id] = MacroRun("failed")
            if finished.status is not None:
                cause = (
                    f"{way.script(MACRO)} exited with {finished.status}, so its output is unused"
                )
                self._conversation.log_error(f"{cause}; run it with bash to see why", way.id)
        return runs

    def postchecks(self, ways: Sequence[Way], payload: bytes) -> list[Way]:
        """The ways whose postcheck asks for them."""
        return [
            way for way, finished in self._run(ways, POSTCHECK, payload) if finished.status == 0
        ]

    def _run(self, ways: Sequence[Way], name: str, stdin: bytes) -> list[tuple[Way, Finished]]:
        workspace, conversation = self._workspace, self._conversation
        runnable = [
            (way, script)
            for way in ways
            if (script := way.script(name)) and is_trusted(way.root, workspace)
        ]
        if not runnable or self._call.is_rehearsal:
            return []
        started, seconds = time.monotonic(), min(self._seconds, self._call.seconds_left)
        jobs = [(script, way.root.folder_in(workspace.project)) for way, script in runnable]
        try:
            results = run_scripts(jobs, stdin, self._environment(), seconds)
        except (OSError, ValueError) as error:
            conversation.log_error(
                f"{name} could not be started ({error}); check bash and the project"
            )
            return [(way, Finished(None, b"")) for way, _ in runnable]
        finally:
            self._seconds -= time.monotonic() - started
        for (way, script), finished in zip(runnable, results, strict=True):
            if finished.status is None:
                cause = f"{script} was killed when this call's scripts ran out of time"
                remedy = "make them quicker, or raise `script_seconds`"
                conversation.log_error(f"{cause}; {remedy}", way.id)
        return [(way, finished) for (way, _), finished in zip(runnable, results, strict=True)]

    def _environment(self) -> dict[str, str]:
        conversation, context = self._conversation, self._conversation.note_context()
        folders = self._call.environment.get("PATH", os.defpath).split(os.pathsep)
        return {
            **self._call.environment,
            # Scripts run in the project's folder, which must supply no program or Python module.
            "PATH": os.pathsep.join(filter(os.path.isabs, folders)) or os.defpath,
            "PYTHONSAFEPATH": "1",
            "CLAUDE_SESSION_ID": conversation.session,
            "WAYS_SCOPE": conversation.state.scope,
            "WAYS_CONTEXT_USED": str(context.used),
            "WAYS_CONTEXT_REMAINING": str(context.remaining),
            "WAYS_CONTEXT_PCT_REMAINING": str(100 * context.remaining // context.window),
        }


def run_scripts(
    scripts: Sequence[tuple[Path, Path]],
    stdin: bytes,
    environment: Mapping[str, str],
    seconds: float,
) -> list[Finished]:
    """Each script comes with the folder to run it in."""
    deadline = time.monotonic() + seconds
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        processes = [
            _start(script, stdin, folder, environment, stack) for script, folder in scripts
        ]
        outputs = dict.fromkeys(processes, b"")
        for process in processes:
            assert process.stdout
            selector.register(process.stdout, selectors.EVENT_READ, process)
        while selector.get_map() and (left := deadline - time.monotonic()) > 0:
            for key, _ in selector.select(left):
                more = os.read(key.fd, _MOST_OUTPUT_BYTES)
                outputs[key.data] = (outputs[key.data] + more)[:_MOST_OUTPUT_BYTES]
                if not more:
                    selector.unregister(key.fileobj)
        results = [Finished(_status(process, deadline), outputs[process]) for process in processes]
        # A child that still holds the pipe has outstayed the limit, even if its parent has not.
        for key in selector.get_map().values():
            _kill_group(key.data)
    return results


def _start(
    script: Path, stdin: bytes, folder: Path, environment: Mapping[str, str], stack: ExitStack
) -> subprocess.Popen[bytes]:
    # A file, since a script that never reads its input would block the writer of a pipe.
    given = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    given.write(stdin)
    given.seek(0)
    process = subprocess.Popen(
        [shutil.which("bash", path=environment["PATH"]) or "/bin/bash", script],
        stdin=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env={**environment, "CLAUDE_PROJECT_DIR": str(folder), "PWD": str(folder)},
        start_new_session=True,
    )
    stack.enter_context(process)
    stack.callback(lambda: None if process.poll() is not None else _kill_group(process))
    return process


def _status(process: subprocess.Popen[bytes], deadline: float) -> int | None:
    with suppress(subprocess.TimeoutExpired):
        return process.wait(max(deadline - time.monotonic(), 0))
    return None


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
