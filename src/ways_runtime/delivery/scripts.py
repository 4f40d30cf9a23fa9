"""Macros and postchecks: which may run, and with what around them."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ways_runtime.delivery.offer import Recipient
from ways_runtime.delivery.processes import Finished, run_scripts
from ways_runtime.files import read_text
from ways_runtime.library.way import MACRO, POSTCHECK, Root, Way
from ways_runtime.problems import Problems
from ways_runtime.scan.workspace import Workspace

_TRUST_FILE = "trusted-project-macros"


class MacroRun(NamedTuple):
    result: Literal["spoke", "silent", "failed", "untrusted", "missing"]
    text: str = ""


def is_trusted(root: Root, workspace: Workspace) -> bool:
    """Whether this root may run scripts and pause calls. A project's needs the user's leave."""
    if not root.confined_to:
        return True
    listed = (read_text(workspace.places.claude / _TRUST_FILE, Problems()) or "").splitlines()
    paths = (os.path.expanduser(p.strip()) for p in (*workspace.settings.trusted_projects, *listed))
    # A relative entry would name whichever project the hook happens to run in.
    trusted = {Path(os.path.realpath(path)) for path in paths if os.path.isabs(path)}
    return bool(trusted & workspace.project.names(down_to=root.layer))


class Scripts:
    """All the scripts of one hook call, which share its time limit."""

    def __init__(self, recipient: Recipient) -> None:
        self._recipient = recipient
        self._seconds = recipient.workspace.settings.script_seconds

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
                self._recipient.conversation.log_error(
                    f"{cause}; run it with bash to see why", way.id
                )
        return runs

    def postchecks(self, ways: Sequence[Way], payload: bytes) -> list[Way]:
        """The ways whose postcheck asks for them."""
        return [
            way for way, finished in self._run(ways, POSTCHECK, payload) if finished.status == 0
        ]

    def _run(self, ways: Sequence[Way], name: str, stdin: bytes) -> list[tuple[Way, Finished]]:
        workspace, conversation = self._recipient.workspace, self._recipient.conversation
        runnable = [
            (way, script)
            for way in ways
            if (script := way.script(name)) and is_trusted(way.root, workspace)
        ]
        if not runnable or self._recipient.rehearsal:
            return []
        started, seconds = time.monotonic(), min(self._seconds, self._recipient.seconds_left)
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
        recipient, context = self._recipient, self._recipient.context
        conversation = recipient.conversation
        folders = recipient.environment.get("PATH", os.defpath).split(os.pathsep)
        return {
            **recipient.environment,
            # Scripts run in the project's folder, which must supply no program or Python module.
            "PATH": os.pathsep.join(filter(os.path.isabs, folders)) or os.defpath,
            "PYTHONSAFEPATH": "1",
            "CLAUDE_SESSION_ID": conversation.session,
            "WAYS_SCOPE": conversation.state.scope,
            "WAYS_CONTEXT_USED": str(context.used),
            "WAYS_CONTEXT_REMAINING": str(context.remaining),
            "WAYS_CONTEXT_PCT_REMAINING": str(100 * context.remaining // context.window),
        }
